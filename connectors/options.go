package connectors

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/units"
)

// Options are the key-value pairs of a WITH clause. A lookup never fails: it returns the fallback
// and keeps the fault for [Options.Err], which the engine checks after a connector's function returns.
type Options struct {
	values map[string]string
	known  map[string]bool
	faults []error
}

// NewOptions wraps a set of options, as the engine does for each use of a table.
func NewOptions(values map[string]string) *Options {
	return &Options{values: values, known: map[string]bool{}}
}

// Lookup returns an option as written, and whether it was given.
func (o *Options) Lookup(key string) (string, bool) {
	o.known[key] = true
	value, ok := o.values[key]
	return value, ok
}

// Require returns an option that must be given.
func (o *Options) Require(key string) string {
	value, ok := o.Lookup(key)
	if !ok {
		o.faults = append(o.faults, diag.Errorf(diag.ErrInvalid, "the option '%s' is missing", key))
	}
	return value
}

// Text returns an option as written.
func (o *Options) Text(key, fallback string) string {
	return parseOption(o, key, fallback, func(text string) (string, error) { return text, nil })
}

// Choice returns the one of choices that an option names in any letter case, and by default the first.
func (o *Options) Choice(key string, choices ...string) string {
	return parseOption(o, key, choices[0], func(text string) (string, error) { return units.Choice(text, choices...) })
}

// Bool returns an option that is true or false.
func (o *Options) Bool(key string, fallback bool) bool {
	return parseOption(o, key, fallback, units.Bool)
}

// Int returns an option that is a whole number.
func (o *Options) Int(key string, fallback int64) int64 {
	return parseOption(o, key, fallback, func(text string) (int64, error) {
		n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil {
			return 0, errors.New("want a whole number")
		}
		return n, nil
	})
}

// Duration returns an option such as '500 ms' or '1 min'.
func (o *Options) Duration(key string, fallback time.Duration) time.Duration {
	return parseOption(o, key, fallback, units.Duration)
}

// Size returns an option such as '128 MB', in bytes.
func (o *Options) Size(key string, fallback int64) int64 {
	return parseOption(o, key, fallback, units.Size)
}

// Refuse records that the value of an option is wrong, and why. The error shows the value without any secret.
func (o *Options) Refuse(key string, reason error) {
	o.faults = append(o.faults,
		diag.Errorf(diag.ErrInvalid, "the option '%s' cannot be %s: %w", key, diag.Quote(diag.Redact(key, o.values[key])), reason))
}

// Err reports the options that were refused or missing, and those never looked up: up to twenty of each.
func (o *Options) Err() error {
	const most = 20
	faults, unknown := slices.Clone(o.faults[:min(len(o.faults), most)]), o.Unknown()
	for _, key := range unknown[:min(len(unknown), most)] {
		faults = append(faults, diag.Errorf(diag.ErrInvalid, "unknown option %s%s",
			diag.Quote(diag.Redact("", key)), diag.Suggest(key, slices.Collect(maps.Keys(o.known)))))
	}
	return errors.Join(faults...)
}

// Unknown returns in order the keys that were given but have not been looked up.
func (o *Options) Unknown() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.values)), func(key string) bool { return o.known[key] })
}

func parseOption[T any](o *Options, key string, fallback T, parse func(string) (T, error)) T {
	text, ok := o.Lookup(key)
	if !ok {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		o.Refuse(key, err)
		return fallback
	}
	return value
}
