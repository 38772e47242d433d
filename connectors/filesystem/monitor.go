package filesystem

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/stream"
)

// watched is what is known of a monitored file.
type watched struct {
	// info is from the last look, and nil before the first.
	info fs.FileInfo
	// progress is nil until reading starts. If the bytes that it covers change, the file is a new one:
	// it was cut short or rewritten, or the system gave it the identity of one that was deleted.
	progress *progress
	follow   func(context.Context, io.Reader, connectors.Output) error
	// waiting is set while the file may not be finished enough to start on.
	waiting bool
}

// monitor reads the files as they appear and grow, until ctx ends.
func (r *reading) monitor(ctx context.Context, files []file) error {
	ticker := time.NewTicker(r.reading.monitorInterval)
	defer ticker.Stop()
	known, err := r.resume(files)
	if err != nil {
		return err
	}
	caughtUp := sync.OnceFunc(r.out.CaughtUp)
	for first := true; ; first = false {
		known = recognize(files, known)
		if err := r.followNames(files, known); err != nil {
			return err
		}
		waiting := false
		for _, f := range files {
			if !f.info.Mode().IsRegular() {
				caughtUp() // a pipe has no past, and may have no end
			}
			if err := r.catchUp(ctx, f, known[f.path]); err != nil {
				return err
			}
			waiting = waiting || known[f.path].waiting
		}
		if !first || !waiting {
			caughtUp()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		// Only a path that was never there is likely to be a mistake.
		if files, err = r.list(); r.unlessGone(err) != nil {
			return err
		}
	}
}

// resume finds the files of the position by their content, and by their inode or name.
func (r *reading) resume(files []file) (map[string]*watched, error) {
	type clue struct {
		name  string
		inode uint64
	}
	candidates := map[clue][]file{}
	for _, f := range files {
		name, inode := r.nameOf(f), inodeOf(f.info)
		for _, c := range [...]clue{{name, inode}, {"", inode}, {name, 0}} {
			candidates[c] = append(candidates[c], f)
		}
	}
	delete(candidates, clue{})
	known, left := map[string]*watched{}, slices.Clone(r.ledger.files)
	for _, clueOf := range [...]func(*progress) clue{
		func(p *progress) clue { return clue{p.name, p.inode} },
		func(p *progress) clue { return clue{"", p.inode} }, // renamed
		func(p *progress) clue { return clue{p.name, 0} },   // copied, as to another machine
	} {
		var failure error
		left = slices.DeleteFunc(left, func(p *progress) bool {
			return slices.ContainsFunc(candidates[clueOf(p)], func(f file) bool {
				same, err := p.matches(f)
				if failure = cmp.Or(failure, r.unlessGone(err)); !same || known[f.path] != nil {
					return false
				}
				known[f.path] = &watched{info: f.info, progress: p}
				return true
			})
		})
		if failure != nil {
			return nil, failure
		}
	}
	if i := slices.IndexFunc(left, func(p *progress) bool { return !p.whole }); i >= 0 {
		return nil, r.lost(left[i], "is missing or has changed")
	}
	return known, nil
}

// followNames moves the position if files have been renamed or removed.
func (r *reading) followNames(files []file, known map[string]*watched) error {
	present, renamed := make(map[*progress]bool, len(files)), false
	for _, f := range files {
		if p := known[f.path].progress; p != nil {
			name := r.nameOf(f)
			present[p], renamed, p.name = true, renamed || name != p.name, name
		}
	}
	if removed := r.ledger.keep(present); !removed && !renamed {
		return nil
	}
	return r.out.EmitAt(r.ledger.rewrite())
}

// recognize pairs files with what was known of them, also under another name, as after a log's rotation.
func recognize(files []file, before map[string]*watched) map[string]*watched {
	continues := func(f file, w *watched) bool { return w != nil && os.SameFile(w.info, f.info) }
	now := make(map[string]*watched, len(files))
	for _, f := range files {
		if w := before[f.path]; continues(f, w) {
			now[f.path] = w
			delete(before, f.path)
		}
	}
	for _, f := range files {
		if now[f.path] != nil {
			continue
		}
		now[f.path] = &watched{}
		for path, w := range before {
			if continues(f, w) {
				now[f.path] = w
				delete(before, path)
				break
			}
		}
	}
	return now
}

// catchUp reads what is new in a file.
func (r *reading) catchUp(ctx context.Context, f file, w *watched) error {
	unchanged := w.info != nil && w.info.Size() == f.info.Size() && w.info.ModTime().Equal(f.info.ModTime())
	if w.info, w.waiting = f.info, false; !f.info.Mode().IsRegular() {
		return r.readWhole(ctx, f, nil)
	}
	if p := w.progress; (p == nil && f.info.Size() == 0) || (p != nil && unchanged && p.whole && p.size == f.info.Size()) {
		return nil
	}
	return r.unlessGone(withFile(f.path, os.O_RDONLY, func(in *os.File) error {
		if opened, err := in.Stat(); err != nil || !os.SameFile(opened, f.info) {
			return err // it was replaced just now, and the next look will find the new one
		}
		if p := w.progress; p != nil && fingerprint(in, p.size) != p.print {
			if !p.whole {
				return r.lost(p, "has changed")
			}
			*p, w.follow = progress{name: p.name, print: fingerprint(in, 0), whole: true}, nil
		}
		settled := unchanged || time.Since(f.info.ModTime()) > r.reading.monitorInterval
		return r.readOn(ctx, in, f, w, settled)
	}))
}

// readOn reads a file from where its progress ends.
func (r *reading) readOn(ctx context.Context, in *os.File, f file, w *watched, settled bool) error {
	p := cmp.Or(w.progress, &progress{name: r.nameOf(f), whole: true})
	if p.whole && f.info.Size() <= p.size {
		return nil
	}
	offset := p.size
	if w.follow == nil {
		follower, ok := r.decoder.(stream.Follower)
		once := !ok || compressionOfFile(in) != nil
		// What can be read only once must be finished, and a very short file may yet turn out to be such.
		w.waiting = p.size == 0 && !settled && (once || f.info.Size() < longestSignature)
		if w.waiting || (once && p.whole && p.size > 0) {
			return nil
		}
		if offset = 0; !once {
			w.follow = follower.Follow()
		}
	}
	if w.progress == nil {
		w.progress = p
		r.ledger.add(p)
	}
	p.cover(in, f)
	var err error
	if w.follow == nil {
		err = r.decodeFile(ctx, in, f, p)
	} else {
		more := io.NewSectionReader(in, offset, p.size-offset)
		err = r.into(f, p, func(out connectors.Output) error { return w.follow(ctx, more, out) })
	}
	if err != nil {
		return err
	}
	return r.finish(p)
}
