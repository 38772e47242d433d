package gofunc

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/types"
)

// LookupOptions are as the root package documents them.
type LookupOptions struct {
	Concurrency int
	CacheSize   int
	CacheTTL    time.Duration
}

const defaultConcurrency = 10

// Lookup finds the rows of a key. Its cache and its limit on calls hold for all the queries of an engine.
type Lookup struct {
	named
	signature *signature
	found     rows
	calls     chan struct{} // holds a token for each call in progress
	cache     *cache
}

// NewLookup takes a func([context.Context,] key...) (rows[, found bool][, error]), where rows is one row or as [rowsOf] describes.
func NewLookup(name string, fn any, options LookupOptions) (*Lookup, error) {
	f := &Lookup{named: named{name}}
	var err error
	if f.signature, err = functionSignature(fn); err != nil {
		return nil, f.refuse(err)
	}
	if err := cmp.Or(f.readResults(), options.check()); err != nil {
		return nil, f.refuse(err)
	}
	f.calls = make(chan struct{}, cmp.Or(options.Concurrency, defaultConcurrency))
	if options.CacheSize > 0 {
		f.cache = &cache{size: options.CacheSize, ttl: options.CacheTTL, entries: map[question]*list.Element{}}
	}
	return f, nil
}

func (o LookupOptions) check() error {
	switch {
	case o.Concurrency < 0 || o.CacheSize < 0 || o.CacheTTL < 0:
		return errors.New("its Concurrency, CacheSize and CacheTTL must not be negative")
	case o.CacheTTL > 0 && o.CacheSize == 0:
		return errors.New("its CacheTTL needs a CacheSize")
	}
	return nil
}

func (f *Lookup) readResults() error {
	results := f.signature.results
	switch {
	case len(f.signature.params) == 0:
		return errors.New("it must take a key")
	case len(results) != 1 && (len(results) != 2 || results[1].Kind() != reflect.Bool):
		return errors.New("it must return a row or rows, then perhaps whether it found any, and then perhaps an error")
	}
	// These two slices are a value and a row.
	if t := results[0]; t != reflect.TypeFor[[]byte]() && t != reflect.TypeFor[changelog.Row]() {
		f.found = rowsOf(t)
	}
	if f.found.each == nil {
		f.found = rows{results[0], unlessNil}
	}
	return nil
}

func unlessNil(row reflect.Value, visit func(reflect.Value) error) error {
	if slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Map, reflect.Slice, reflect.Interface}, row.Kind()) && row.IsNil() {
		return nil
	}
	return visit(row)
}

// Usage implements [Function].
func (f *Lookup) Usage() string {
	return f.name + " is a lookup function: declare a table WITH ('connector' = '" + f.name + "'), and join it FOR SYSTEM_TIME AS OF a PROCTIME() column"
}

// LookupTable is a lookup function with the conversions for a declared table.
type LookupTable struct {
	*Lookup
	fields []changelog.Field
	// key and given are positions in fields: those of the function's arguments, and of the rows that it gives.
	key, given []int
	unique     bool
	bound      *binding
	out        output
	encoding   string // tells its entries in the cache from another table's
	now        func() time.Time
}

// For checks the function against a table. If unique, a key may have at most one row.
func (f *Lookup) For(fields []changelog.Field, key []int, unique bool, now func() time.Time) (*LookupTable, error) {
	t := &LookupTable{Lookup: f, fields: fields, key: key, unique: unique, now: now, encoding: fmt.Sprint(fields, key, unique)}
	for i, field := range fields {
		if !slices.Contains(key, i) || govalue.HasColumn(f.found.element, field.Name) {
			t.given = append(t.given, i)
		}
	}
	var err error
	if t.bound, err = f.signature.bind(types.Of(t.fieldsAt(key))); err == nil {
		t.out.convert, err = govalue.NewRowResult(f.found.element, t.fieldsAt(t.given))
	}
	return t, f.refuse(err)
}

func (t *LookupTable) fieldsAt(positions []int) []changelog.Field {
	fields := make([]changelog.Field, len(positions))
	for i, position := range positions {
		fields[i] = t.fields[position]
	}
	return fields
}

// call returns the rows for the key that c has loaded, as the items of an ARRAY.
func (t *LookupTable) call(ctx context.Context, c *caller) (string, error) {
	results, err := c.invoke()
	if err != nil || len(t.signature.results) == 2 && !results[1].Bool() {
		return "", err
	}
	return t.found.pack(ctx, results[0], t.out)
}
