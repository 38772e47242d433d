package csvfmt

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/stream"
)

// Sketch is the top of a file whose columns no table declares.
type Sketch struct {
	Delimiter string
	// Titles counts the records above the first one that is wide enough to be a header or a row.
	Titles int
	// First is that record, without the columns at the right that are empty throughout.
	First []string
	// Rest yields the records below it. Each lasts until the next.
	Rest iter.Seq[[]string]
}

// surveyedRecords is how many records decide the delimiter and the width.
const surveyedRecords = 4 * mostTitleRecords

// NewSketch finds the delimiter and the first record of some text. final says that the file ends with it.
func NewSketch(config connectors.FormatConfig, text string, final bool) (Sketch, error) {
	d := &dialect{Settings: stream.NewSettings(config)}
	d.readSyntax(config.Options)
	s := &survey{parser: &parser{dialect: d}, text: text, final: final, candidates: []syntax{d.syntax}}
	s.chooseCandidates()
	best, err := s.bestShape()
	if err != nil {
		return Sketch{}, err
	}
	sketch := Sketch{Delimiter: best.delimiter}
	for fields := range s.records(best.syntax) {
		if len(fields) < best.filled || 2*len(withoutEmptyTail(fields, 0)) <= best.filled {
			sketch.Titles++
			continue
		}
		best.padded = isPadded(fields)
		break
	}
	sketch.Rest = s.recordsFrom(best.syntax, sketch.Titles+1)
	for fields := range s.recordsFrom(best.syntax, sketch.Titles) {
		width := len(withoutEmptyTail(fields, 0))
		for _, field := range fields {
			sketch.First = append(sketch.First, strings.Clone(field))
		}
		for row := range sketch.Rest {
			if width = max(width, len(withoutEmptyTail(row, 0))); width >= len(sketch.First) {
				break
			}
		}
		sketch.First = sketch.First[:min(width, len(sketch.First))]
		return sketch, nil
	}
	return sketch, diag.Errorf(diag.ErrBadValue, "found no whole record to take the columns from")
}

// shape is what the first records look like under one syntax.
type shape struct {
	syntax
	// width is the commonest number of fields, and agreeing counts the records that have it.
	width, agreeing int
	// filled is the width without the columns at the right that are empty.
	filled int
}

func (s *survey) bestShape() (shape, error) {
	var shapes []shape
	for _, candidate := range s.candidates {
		shapes = append(shapes, s.shapeUnder(candidate))
	}
	better := func(a, b shape) int {
		return cmp.Or(cmp.Compare(min(b.width, 2), min(a.width, 2)), cmp.Compare(b.agreeing, a.agreeing), cmp.Compare(b.width, a.width))
	}
	slices.SortStableFunc(shapes, better)
	if len(shapes) > 1 && shapes[0].width > 1 && better(shapes[0], shapes[1]) == 0 {
		return shape{}, diag.Errorf(diag.ErrBadValue, "both %q and %q could be the delimiter: set '%sfield-delimiter'",
			shapes[0].delimiter, shapes[1].delimiter, s.Prefix)
	}
	if shapes[0].width <= 1 { // a single column: take a delimiter that none of its values holds
		return slices.MaxFunc(shapes, func(a, b shape) int { return cmp.Compare(a.agreeing, b.agreeing) }), nil
	}
	return shapes[0], nil
}

func (s *survey) shapeUnder(candidate syntax) shape {
	byWidth, best, seen := map[int]shape{}, shape{syntax: candidate}, 0
	for fields := range s.records(candidate) {
		alike := byWidth[len(fields)]
		alike = shape{candidate, len(fields), alike.agreeing + 1, max(alike.filled, len(withoutEmptyTail(fields, 0)))}
		if byWidth[len(fields)] = alike; cmp.Or(cmp.Compare(alike.agreeing, best.agreeing), cmp.Compare(alike.width, best.width)) >= 0 {
			best = alike
		}
		if seen++; seen == surveyedRecords {
			break
		}
	}
	return best
}

func (s *survey) records(of syntax) iter.Seq[[]string] { return s.recordsFrom(of, 0) }

// recordsFrom yields the records that are not blank, from the nth on. A malformed one is left for the reader to report.
func (s *survey) recordsFrom(of syntax, n int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		cutter := splitter{syntax: of}
		for at, seen := s.start, 0; at < len(s.text); {
			size, err := cutter.split(s.text[at:], s.final)
			if errors.Is(err, errUnfinished) {
				return
			}
			if at += size; err != nil || cutter.blank {
				continue
			}
			if seen++; seen > n && !yield(cutter.fields) {
				return
			}
		}
	}
}
