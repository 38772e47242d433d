package filesystem

import (
	"cmp"
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/option"
)

type readOptions struct {
	monitorInterval time.Duration // 0 to read once
	pattern         *regexp.Regexp
}

func newReadOptions(options *connectors.Options) readOptions {
	option.Accept(options, "source.report-statistics", "scan.parallelism")
	return readOptions{
		monitorInterval: positive(options, "source.monitor-interval", 0),
		pattern:         option.Pattern(options, "source.path.regex-pattern"),
	}
}

type source struct{ *table }

func newSource(t *table) (connectors.Source, error) {
	for _, column := range t.Columns {
		if err := checkMetadata(column); err != nil {
			return nil, err
		}
	}
	if t.path == standardStream && t.Stdin == nil {
		return nil, diag.Errorf(diag.ErrInvalid, "the path '-' is standard input, which is not available to this engine")
	}
	return &source{t}, nil
}

func (s *source) Mode() changelog.Mode { return s.codec.Mode() }

func (s *source) Bounded() bool { return s.reading.monitorInterval == 0 || s.path == standardStream }

func (s *source) Backlog() connectors.Backlog {
	if s.Bounded() {
		return connectors.NoBacklog
	}
	return connectors.History
}

func (s *source) Read(ctx context.Context, columns []int, out connectors.Feed) (err error) {
	r := &reading{source: s, columns: columns, out: out}
	var stored []int
	for _, column := range columns {
		r.fields = append(r.fields, s.Columns[column].Field)
		if i := slices.Index(s.stored, column); i >= 0 {
			stored = append(stored, i)
		}
	}
	r.decoder = s.codec.NewDecoder(stored)
	if s.path == standardStream {
		return r.into(file{path: "standard input"}, nil, func(out connectors.Output) error { return r.decodeLive(ctx, s.Stdin, "", out) })
	}
	if r.ledger, err = parseLedger(out.Position()); err != nil {
		return err
	}
	files, err := s.list()
	switch {
	case err != nil:
		return err
	case !s.Bounded():
		return r.monitor(ctx, files)
	}
	return r.readEach(ctx, files)
}

// reading is one call of Read.
type reading struct {
	*source
	columns []int
	fields  []changelog.Field
	decoder connectors.Decoder
	out     connectors.Feed
	ledger  *ledger
}

// readEach makes each file a partition, since nothing says that one's times come before the next one's.
// Partitions are numbered in the order in which the files were started.
func (r *reading) readEach(ctx context.Context, files []file) error {
	files, resumed, err := r.unread(files)
	if err != nil {
		return err
	}
	for i, f := range files {
		p, number := resumed[f.path], len(r.ledger.files)
		if p != nil {
			number = slices.Index(r.ledger.files, p)
		} else if f.info.Mode().IsRegular() {
			p = &progress{name: r.nameOf(f)}
			r.ledger.add(p)
		}
		if i < len(files)-1 { // the next file holds the watermark back for all those that are still unread
			r.out.Partition(len(r.ledger.files))
		}
		r.out.Partition(number)
		if err := r.readWhole(ctx, f, p); err != nil {
			return err
		}
		r.out.EndPartition(number)
		if err := r.finish(p); err != nil {
			return err
		}
	}
	return nil
}

// unread returns the files that have rows left, starting with any that reading resumes in. Those are also in the map, by path.
func (r *reading) unread(files []file) (_ []file, resumed map[string]*progress, _ error) {
	byName := make(map[string]file, len(files))
	for _, f := range files {
		byName[r.nameOf(f)] = f
	}
	var started []file
	resumed = map[string]*progress{}
	for _, p := range r.ledger.files {
		f, found := byName[p.name]
		if delete(byName, p.name); !found {
			if p.whole {
				continue
			}
			return nil, nil, r.lost(p, "is missing")
		}
		if same, err := p.matches(f); err != nil || !same {
			return nil, nil, cmp.Or(err, r.lost(p, "has changed"))
		}
		if !p.whole {
			started, resumed[f.path] = append(started, f), p
		}
	}
	fresh := slices.DeleteFunc(files, func(f file) bool { return byName[r.nameOf(f)].info == nil })
	return append(started, fresh...), resumed, nil
}

// finish moves the position past the bytes of a file that were being read.
func (r *reading) finish(p *progress) error {
	if p == nil {
		return nil
	}
	p.whole = true
	return r.out.EmitAt(r.ledger.note(p))
}

// readWhole reads a file to its end. A pipe has no progress, since it cannot be read again.
func (r *reading) readWhole(ctx context.Context, f file, p *progress) error {
	return r.unlessGone(withFile(f.path, os.O_RDONLY, func(in *os.File) error {
		if p == nil {
			return r.into(f, nil, func(out connectors.Output) error { return r.decodeLive(ctx, in, f.path, out) })
		}
		p.cover(in, f)
		return r.decodeFile(ctx, in, f, p)
	}))
}

func (r *reading) decodeFile(ctx context.Context, in *os.File, f file, p *progress) error {
	err := r.into(f, p, func(out connectors.Output) (err error) {
		var text io.Reader = in
		if decompress := compressionOfFile(in); decompress != nil {
			if text, err = decompress(in); err != nil {
				return err
			}
		}
		return r.decoder.Decode(ctx, text, out)
	})
	if err == nil && p.skip > 0 {
		return r.lost(p, "now gives fewer rows")
	}
	return err
}
