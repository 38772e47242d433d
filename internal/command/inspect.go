package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/screen"
)

func parseInspect(args []string) (action, error) {
	flags := newFlags()
	output := flags.String("output", "table", "")
	operands, err := parseFlags(flags, args)
	if err != nil {
		return nil, err
	}
	if len(operands) == 0 || len(operands) > 2 || operands[0] == "" {
		return nil, errors.New("inspect takes one folder or s3:// URL, and perhaps a query")
	}
	json, err := wantsJSON(*output)
	if json && len(operands) == 1 {
		err = errors.New("--output json is for the result of a query")
	}
	return func(ctx context.Context, r *runner) (err error) {
		if len(operands) == 1 {
			return inspect(ctx, operands[0], r.stdout, r.stderr)
		}
		r.json = json
		if r.views, err = storageAt(operands[0]); err != nil {
			return err
		}
		return r.run(ctx, operands[1])
	}, err
}

// inspect verifies and describes the checkpoint or savepoint that a start would restore. It takes no lock.
func inspect(ctx context.Context, place string, stdout, stderr io.Writer) error {
	from, err := storageAt(place)
	if err != nil {
		return err
	}
	store, err := checkpoint.Open(ctx, from, checkpoint.Options{ReadOnly: true, Logger: slog.New(slog.NewTextHandler(stderr, nil))})
	if err != nil {
		return err
	}
	r := &report{store: store}
	r.describe()
	_, err = io.WriteString(stdout, r.text.String())
	return errors.Join(err, store.Close())
}

type report struct {
	store *checkpoint.Store
	text  strings.Builder
}

func (r *report) line(format string, args ...any) {
	r.text.WriteString(screen.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (r *report) size(owners ...checkpoint.Owner) string {
	var total int64
	for _, owner := range owners {
		for _, operator := range owner.Operators {
			total += r.store.Size(owner.Name, operator.Shape.ID)
		}
	}
	return byteCount(total)
}

func (r *report) describe() {
	header, owners := r.store.Newest(), r.store.Owners()
	title := fmt.Sprint("checkpoint ", header.Number)
	if header.Savepoint {
		title = "savepoint"
	}
	r.line("%s, taken %s UTC, %s", title, header.Time.UTC().Format(time.DateTime), r.size(owners...))
	for _, owner := range owners {
		r.line("")
		r.describeOwner(owner)
	}
}

func (r *report) describeOwner(owner checkpoint.Owner) {
	r.line("%s %q, %s%s", owner.Kind, owner.Name.Name, r.size(owner), noteIf(owner.Ended, "ended"))
	for _, input := range slices.Sorted(maps.Keys(owner.Inputs)) {
		r.line("  reads %q", input)
	}
	for _, source := range owner.Sources {
		r.describePosition(fmt.Sprintf("source %q%s", source.Table, noteIf(source.Finished, "finished")), source.Position)
	}
	for _, writer := range slices.Sorted(maps.Keys(owner.Positions)) {
		r.describePosition(fmt.Sprintf("writer %q", writer), owner.Positions[writer])
	}
	for _, operator := range owner.Operators {
		shape := operator.Shape
		watermark := "watermark " + time.UnixMicro(operator.Watermark).UTC().Format(time.DateTime+".000")
		timed := operator.Watermark != dataflow.BeforeAll && operator.Watermark != dataflow.AfterAll
		r.line("  operator %s (%s), %s%s%s", shape.ID, shape.Kind, byteCount(r.store.Size(owner.Name, shape.ID)),
			noteIf(timed, watermark), noteIf(operator.Finished, "finished"))
	}
}

func (r *report) describePosition(reader, position string) {
	if position == "" {
		r.line("  %s, at no position", reader)
		return
	}
	r.line("  %s, at", reader)
	for line := range strings.Lines(position) {
		if line = strings.TrimSuffix(line, "\n"); !utf8.ValidString(line) {
			line = strconv.Quote(line)
		}
		r.line("    %s", line)
	}
}

func noteIf(holds bool, note string) string {
	if holds {
		return ", " + note
	}
	return ""
}

func byteCount(n int64) string {
	if n < 1<<10 {
		return fmt.Sprint(n, " B")
	}
	size, units := float64(n)/(1<<10), "KMGTP"
	for ; size >= 1<<10 && len(units) > 1; units = units[1:] {
		size /= 1 << 10
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}
