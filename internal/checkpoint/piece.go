package checkpoint

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

// file is a data file. It holds pieces of any number of operators.
type file struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"checksum"`
}

// piece is a sequence of puts and deletions for one operator. It never changes.
type piece struct {
	file    *file    // nil while the piece is staged
	blocks  [][]byte // what is staged
	offset  int64
	size    int64
	entries int64
	compact bool // it has no deletion, and no key twice
}

func stagedPiece(deltas ...*saved.Delta) *piece {
	p := new(piece)
	for _, delta := range deltas {
		if delta == nil {
			continue
		}
		p.entries += int64(delta.Len())
		for _, block := range delta.Blocks() {
			if len(block) > 0 {
				p.blocks = append(p.blocks, block)
				p.size += int64(len(block))
			}
		}
	}
	return p
}

func totals(pieces []*piece) (size, entries int64) {
	for _, p := range pieces {
		size, entries = size+p.size, entries+p.entries
	}
	return size, entries
}

// firstStaged returns where the stored pieces end and the staged ones begin.
func firstStaged(pieces []*piece) int {
	if i := slices.IndexFunc(pieces, func(p *piece) bool { return p.file == nil }); i >= 0 {
		return i
	}
	return len(pieces)
}

const (
	blockHeader = 12 // the length in eight bytes and the checksum in four
	bufferSize  = 64 << 10
)

func checksum(sum uint32, b []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), b)
}

func damaged(name, format string, args ...any) error {
	return diag.Errorf(diag.ErrCorrupt, "file %s "+format, append([]any{name}, args...)...)
}

// readFile hands part of a file to read. It tells a file that is missing or short from a storage that fails.
func readFile(ctx context.Context, from storage.Storage, name string, offset, length int64, read func(io.Reader) error) error {
	r, err := from.Read(ctx, name, offset, length)
	if errors.Is(err, fs.ErrNotExist) {
		return damaged(name, "is missing")
	} else if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it was only read
	return read(r)
}

// fill is io.ReadFull, except that only a clean end counts as damage: a broken connection does not.
func fill(r io.Reader, b []byte, name string) error {
	for len(b) > 0 {
		n, err := r.Read(b)
		if b = b[n:]; len(b) > 0 && err != nil {
			if errors.Is(err, io.EOF) {
				return damaged(name, "is cut short")
			}
			return err
		}
	}
	return nil
}

// verify reads a whole file to check it.
func (f *file) verify(ctx context.Context, from storage.Storage) error {
	return readFile(ctx, from, f.Name, 0, -1, func(r io.Reader) error {
		var sum uint32
		buffer := make([]byte, min(f.Size, 4*bufferSize))
		for left := f.Size; left > 0; left -= int64(len(buffer)) {
			buffer = buffer[:min(left, int64(len(buffer)))]
			if err := errors.Join(ctx.Err(), fill(r, buffer, f.Name)); err != nil {
				return err
			}
			sum = checksum(sum, buffer)
		}
		if sum != f.Checksum {
			return damaged(f.Name, "fails its checksum")
		}
		return nil
	})
}

// eachBlock yields a piece's blocks, checked. A block is valid until the next.
func (p *piece) eachBlock(ctx context.Context, from storage.Storage, each func([]byte) error) error {
	if p.file == nil {
		for _, block := range p.blocks {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := each(block); err != nil {
				return err
			}
		}
		return nil
	}
	return readFile(ctx, from, p.file.Name, p.offset, p.size, func(r io.Reader) (err error) {
		var block []byte
		for left := p.size; left > 0 && err == nil; left -= blockHeader + int64(len(block)) {
			if block, err = p.readBlock(r, block, left); err == nil {
				err = ctx.Err()
			}
			if err == nil {
				err = each(block)
			}
		}
		return err
	})
}

func (p *piece) readBlock(r io.Reader, buffer []byte, left int64) ([]byte, error) {
	var header [blockHeader]byte
	if err := fill(r, header[:], p.file.Name); err != nil {
		return nil, err
	}
	length, at := binary.LittleEndian.Uint64(header[:]), p.offset+p.size-left
	if length == 0 || length > uint64(max(left-blockHeader, 0)) {
		return nil, damaged(p.file.Name, "has a block of a wrong length at byte %d", at)
	}
	block := slices.Grow(buffer[:0], int(length))[:length]
	if err := fill(r, block, p.file.Name); err != nil {
		return nil, err
	}
	if checksum(0, block) != binary.LittleEndian.Uint32(header[8:]) {
		return nil, damaged(p.file.Name, "has a block that fails its checksum at byte %d", at)
	}
	return block, nil
}

// dataWriter writes a data file, one piece after another.
type dataWriter struct {
	out   *bufio.Writer
	file  *file
	block []byte
}

// writeData makes a data file of the pieces that write adds.
func writeData(ctx context.Context, to storage.Storage, name string, write func(*dataWriter) error) error {
	return to.Write(ctx, name, func(out io.Writer) error {
		w := &dataWriter{out: bufio.NewWriterSize(out, bufferSize), file: &file{Name: name}}
		if err := write(w); err != nil {
			return err
		}
		return w.out.Flush()
	})
}

func (w *dataWriter) writeBlock(block []byte) error { return w.writeSplitBlock(block, nil) }

// writeSplitBlock writes one block that is in two parts.
func (w *dataWriter) writeSplitBlock(head, tail []byte) error {
	if len(head) == 0 {
		return nil
	}
	header := binary.LittleEndian.AppendUint64(make([]byte, 0, blockHeader), uint64(len(head)+len(tail)))
	header = binary.LittleEndian.AppendUint32(header, checksum(checksum(0, head), tail))
	for _, b := range [...][]byte{header, head, tail} {
		if _, err := w.out.Write(b); err != nil {
			return err
		}
		w.file.Size += int64(len(b))
		w.file.Checksum = checksum(w.file.Checksum, b)
	}
	return nil
}

// copy adds one piece that is the given ones end to end.
func (w *dataWriter) copy(ctx context.Context, from storage.Storage, pieces []*piece) (*piece, error) {
	out := &piece{file: w.file, offset: w.file.Size, compact: len(pieces) == 1 && pieces[0].compact}
	for _, p := range pieces {
		if err := p.eachBlock(ctx, from, w.writeBlock); err != nil {
			return nil, err
		}
		out.entries += p.entries
	}
	out.size = w.file.Size - out.offset
	return out, nil
}

// merge adds one piece that is the outcome of a merge.
func (w *dataWriter) merge(ctx context.Context, m merge) (*piece, error) {
	if len(m.pieces) == 1 && (m.pieces[0].compact || m.keepDeletions) {
		return w.copy(ctx, m.from, m.pieces)
	}
	out := &piece{file: w.file, offset: w.file.Size, compact: !m.keepDeletions}
	flush := func(tail []byte) error {
		block := w.block
		w.block = w.block[:0]
		return w.writeSplitBlock(block, tail)
	}
	err := m.run(ctx, func(entries []saved.Entry) error {
		for i := range entries {
			if len(entries[i].Value) < bufferSize {
				w.block = saved.AppendEntry(w.block, entries[i])
				continue
			}
			// A long value, such as a sink's transaction, ends the block from where it lies.
			w.block = saved.AppendEntryHead(w.block, entries[i])
			if err := flush(entries[i].Value); err != nil {
				return err
			}
		}
		if out.entries += int64(len(entries)); len(w.block) < bufferSize {
			return nil
		}
		return flush(nil)
	})
	if err == nil {
		err = flush(nil)
	}
	out.size = w.file.Size - out.offset
	return out, err
}
