package filesystem

import (
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
)

// progress is how far one file has been read. It counts rows, since only they mean the same in every format,
// charset and compression. So reading resumes by decoding the file from its top, and skipping.
type progress struct {
	// name is below the table's folder, so that the folder can move.
	name string
	// rows have been emitted. They come from the first size bytes, which have a fingerprint.
	rows, size int64
	print      uint64
	// whole says that those bytes hold no more rows.
	whole bool
	inode uint64

	// skip is how many of the rows that are decoded next have been emitted already.
	skip int64
}

const progressFormat = "%q rows=%d size=%d print=%x whole=%t inode=%d\n"

// noFiles is the position when all files have been forgotten, since an empty one means that there is none.
const noFiles = "no files"

// ledger makes positions. A position has a line for each file that has been started, in that order, and a later
// line for a file outweighs an earlier one. So it only has to be appended to, however many files there are.
type ledger struct {
	files    []*progress
	text     strings.Builder
	appended int
}

func parseLedger(position string) (*ledger, error) {
	l, byName := new(ledger), map[string]*progress{}
	for line := range strings.Lines(strings.TrimPrefix(position, noFiles)) {
		p := new(progress)
		if _, err := fmt.Sscanf(line, progressFormat, &p.name, &p.rows, &p.size, &p.print, &p.whole, &p.inode); err != nil || min(p.rows, p.size) < 0 {
			return nil, diag.Errorf(diag.ErrIncompatible, "cannot resume from %s, which is not a position in files", diag.Quote(line))
		}
		if p.skip = p.rows; byName[p.name] != nil {
			*byName[p.name] = *p
		} else {
			byName[p.name], l.files = p, append(l.files, p)
		}
	}
	l.rewrite()
	return l, nil
}

// add starts a file.
func (l *ledger) add(p *progress) { l.files = append(l.files, p) }

// note returns the position after a change to one file.
func (l *ledger) note(p *progress) string {
	if l.appended++; l.appended >= len(l.files) {
		return l.rewrite()
	}
	l.write(p)
	return l.text.String()
}

// rewrite returns the position with one line for each file.
func (l *ledger) rewrite() string {
	l.text, l.appended = strings.Builder{}, 0
	for _, p := range l.files {
		l.write(p)
	}
	if len(l.files) == 0 {
		return noFiles
	}
	return l.text.String()
}

func (l *ledger) write(p *progress) {
	fmt.Fprintf(&l.text, progressFormat, p.name, p.rows, p.size, p.print, p.whole, p.inode)
}

// keep forgets the files that are not wanted, and reports whether there were any.
func (l *ledger) keep(wanted map[*progress]bool) bool {
	before := len(l.files)
	l.files = slices.DeleteFunc(l.files, func(p *progress) bool { return !wanted[p] })
	return len(l.files) < before
}

// nameOf returns what a position calls a file. That is "." if the table's path is the file itself.
func (s *source) nameOf(f file) string {
	if name, err := filepath.Rel(s.path, f.path); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}
	return filepath.ToSlash(f.path) // it matches a pattern
}

// cover says that rows are about to be read from all that a file now has.
func (p *progress) cover(in io.ReaderAt, f file) {
	p.size, p.print, p.whole, p.inode = f.info.Size(), fingerprint(in, f.info.Size()), false, inodeOf(f.info)
}

// matches reports whether a file still starts with the bytes that have been read.
func (p *progress) matches(f file) (bool, error) {
	if !f.info.Mode().IsRegular() || f.info.Size() < p.size {
		return false, nil
	}
	var same bool
	err := withFile(f.path, os.O_RDONLY, func(in *os.File) error {
		same = fingerprint(in, p.size) == p.print
		return nil
	})
	return same, err
}

// fingerprint hashes both ends of a file's first size bytes, or as much of them as can be read.
func fingerprint(in io.ReaderAt, size int64) uint64 {
	hash, end := fnv.New64a(), make([]byte, min(size, 256))
	for _, offset := range [...]int64{0, size - int64(len(end))} {
		n, _ := in.ReadAt(end, offset)
		hash.Write(end[:n])
	}
	return hash.Sum64()
}

// lost is the error for a file that reading cannot resume in.
func (s *source) lost(p *progress, how string) error {
	place := s.path
	if p.name != "." {
		place = diag.Quote(p.name) + " in " + s.path
	}
	return diag.Errorf(diag.ErrIncompatible, "cannot resume after row %d of %s, because the file %s: put it back as it was, or start the query afresh",
		p.rows, place, how)
}
