// Package settings reads what SET statements say.
package settings

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/units"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Settings are what a statement runs with.
type Settings struct {
	catalog.Planning
	Parallelism      int
	BatchSize        int
	Zone             *time.Location
	MiniBatchRows    int // 0 unless it is set
	MiniBatchLatency time.Duration
	// Timing is that of a table whose options do not say.
	Timing plan.Timing
	// DuplicateEvents means that a change-data source may give the same change twice.
	DuplicateEvents bool
	// DropNulls drops a row that has a NULL for a NOT NULL column, instead of failing.
	DropNulls bool
	Recovery
	// QueryBudget and EngineBudget limit the memory of one job and of the whole engine, in bytes. Zero is no limit.
	QueryBudget, EngineBudget int64
}

// The limits of settings that size a job.
const (
	maxParallelism = 256
	maxBatchSize   = 1 << 16
)

// The rows of an epoch, unless they are set. A long one folds more changes, and spares a sink writes. A view
// has no such sink, and gains more if an epoch's groups are still in the cache when their changes are emitted.
const (
	EpochRows     = 50_000
	ViewEpochRows = 8192
)

func defaults() Settings {
	return Settings{
		Parallelism: 1, BatchSize: vec.BatchSize, Zone: time.Local,
		Recovery:         defaultRecovery(),
		MiniBatchLatency: 100 * time.Millisecond,
	}
}

// setters returns, for each setting that has a meaning here, a function that reads its value into s.
func (s *Settings) setters() map[string]func(string) error {
	setters := map[string]func(string) error{
		"parallelism.default":                     count(&s.Parallelism, maxParallelism),
		"table.exec.resource.default-parallelism": count(&s.Parallelism, maxParallelism),
		"freshet.batch-size":                      count(&s.BatchSize, maxBatchSize),
		"execution.runtime-mode":                  choice(&s.Batch, "streaming", "batch"),
		"table.local-time-zone":                   parsed(&s.Zone, zone),
		"table.exec.mini-batch.enabled":           parsed(&s.MiniBatch, units.Bool),
		"table.exec.mini-batch.size":              count(&s.MiniBatchRows, 1<<30),
		"table.exec.mini-batch.allow-latency":     parsed(&s.MiniBatchLatency, units.Duration),
		"table.exec.state.ttl":                    parsed(&s.TTL, micros[plan.TTL]),
		"table.exec.source.idle-timeout":          parsed(&s.Timing.IdleAfter, micros[int64]),
		"freshet.watermark.follow-clock-after":    parsed(&s.Timing.FollowAfter, micros[int64]),
		"freshet.watermark.max-ahead":             parsed(&s.Timing.MaxAhead, micros[int64]),
		"table.exec.source.cdc-events-duplicate":  parsed(&s.DuplicateEvents, units.Bool),
		"table.exec.sink.not-null-enforcer":       choice(&s.DropNulls, "error", "drop"),
		"table.exec.sink.upsert-materialize":      parsed(&s.Materialize, materialization),
		dataflow.QueryBudgetKey:                   parsed(&s.QueryBudget, units.Size),
		dataflow.EngineBudgetKey:                  parsed(&s.EngineBudget, units.Size),
	}
	maps.Copy(setters, s.Recovery.setters())
	return setters
}

// Values are settings as they were written, by key.
type Values map[string]string

// With returns the values with others laid over them.
func (v Values) With(others Values) Values {
	all := Values{}
	maps.Copy(all, v)
	maps.Copy(all, others)
	return all
}

// Read checks the values, and returns the settings that they and the defaults make.
func (v Values) Read() (Settings, error) {
	s := defaults()
	setters := s.setters()
	// In this order, Flink's setting for tables wins over the general one for parallelism.
	for _, key := range slices.Sorted(maps.Keys(v)) {
		set := setters[key]
		if set == nil {
			if err := CheckKey(key); err != nil {
				return s, err
			}
			set = func(value string) error { return checkIgnored(key, value) }
		}
		if err := set(v[key]); err != nil {
			return s, diag.Errorf(diag.ErrInvalid, "the setting '%s' cannot be %s: %w", key, diag.Quote(diag.Redact(key, v[key])), err)
		}
	}
	if s.Batch {
		s.MiniBatch, s.TTL = false, 0
	}
	return s, nil
}

// CheckKey refuses a key that is neither freshet's nor Flink's.
func CheckKey(key string) error {
	own := slices.Collect(maps.Keys(new(Settings).setters()))
	if slices.Contains(own, key) || isFlinks(key) {
		return nil
	}
	return diag.Errorf(diag.ErrInvalid, "unknown setting %s%s", diag.Quote(diag.Redact("", key)), diag.Suggest(key, append(own, flinkKeys()...)))
}

func parsed[T any](into *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*into, err = parse(text)
		return err
	}
}

// count reads a positive number. As in Flink, -1 stands for the default.
func count(into *int, most int) func(string) error {
	return func(text string) error {
		switch n, err := strconv.Atoi(strings.TrimSpace(text)); {
		case n == -1:
		case n > most:
			return diag.Errorf(diag.ErrLimit, "want a whole number from 1 to %d", most)
		case err != nil || n < 1:
			return fmt.Errorf("want a whole number from 1 to %d", most)
		default:
			*into = n
		}
		return nil
	}
}

func choice(into *bool, off, on string) func(string) error {
	return parsed(into, func(text string) (bool, error) {
		chosen, err := units.Choice(text, off, on)
		return chosen == on, err
	})
}

func zone(name string) (*time.Location, error) {
	if name == "default" {
		return time.Local, nil
	}
	return function.LoadZone(name)
}

func micros[T ~int64](text string) (T, error) {
	d, err := units.Duration(text)
	return T(d.Microseconds()), err
}

func materialization(text string) (catalog.Materialization, error) {
	choices := []string{catalog.MaterializeIfNeeded: "auto", catalog.MaterializeNever: "none", catalog.MaterializeAlways: "force"}
	chosen, err := units.Choice(text, choices...)
	return catalog.Materialization(slices.Index(choices, chosen)), err
}
