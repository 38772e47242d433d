package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Journal saves and restores the stores of one operator instance. Each store has a [Log] in it, under a section.
// A nil Journal, that of an operator without checkpoints, gives nil logs and does nothing.
//
// An entry's Item is its section, then the name of its scope if it is in one, and then what its [Namer] adds.
type Journal struct {
	*books
	logs         []*Log
	beforeSave   []func()
	afterRestore []func() error

	prefix    []byte // the name of a scope
	scopes    []*Journal
	nameSize  int // how many numbers name each of scopes
	openScope func(name []int64) (*Journal, error)
	closed    bool
}

// books is what a journal shares with its scopes.
type books struct {
	shape *saved.Shape
	// deletions are written as they happen, since a name is gone afterwards. Only stored entries have any.
	deletions saved.Delta
	// rewriting means that the entries being restored are not stored in this form.
	rewriting    bool
	closedScopes int
	err          error
}

// NewJournal returns an empty journal. The shape may be nil if only entries of the same shape are ever restored.
func NewJournal(shape *saved.Shape) *Journal { return &Journal{books: &books{shape: shape}} }

// Track adds a log, whose section no other in the journal or its scopes may have.
func (j *Journal) Track(section saved.Section, namer Namer, contents Contents) *Log {
	if j == nil {
		return nil
	}
	l := &Log{journal: j, section: section, namer: namer, contents: contents}
	j.logs = append(j.logs, l)
	return l
}

// BeforeSave adds a step to the start of each save.
func (j *Journal) BeforeSave(step func()) {
	if j != nil {
		j.beforeSave = append(j.beforeSave, step)
	}
}

// AfterRestore adds a step for when all entries are in, whose order means nothing. It rebuilds what follows from
// them, such as timers. Steps run in the order they were added, after those of the journal's scopes.
func (j *Journal) AfterRestore(step func() error) {
	if j != nil {
		j.afterRestore = append(j.afterRestore, step)
	}
}

// Fail makes the save or restore that is under way return an error.
func (j *Journal) Fail(err error) { j.err = cmp.Or(j.err, err) }

// Scopes declares that the journal has scopes, each named by size numbers. A restore calls open,
// maybe many times, for the scope of a name, which it must make by [Journal.Scope] if need be.
func (j *Journal) Scopes(size int, open func(name []int64) (*Journal, error)) {
	if j != nil {
		j.nameSize, j.openScope = size, open
	}
}

// Scope returns a journal for stores that come and go together, as those of a window do.
func (j *Journal) Scope(name ...int64) *Journal {
	if j == nil {
		return nil
	}
	if j.closedScopes > len(j.scopes)/2 {
		j.sweepScopes()
	}
	scope := &Journal{books: j.books}
	scope.Rename(name...)
	j.scopes = append(j.scopes, scope)
	return scope
}

func (j *Journal) sweepScopes() {
	j.scopes, j.closedScopes = slices.DeleteFunc(j.scopes, func(scope *Journal) bool { return scope.closed }), 0
}

// Rename gives a scope another name, under which all its entries are written anew.
func (j *Journal) Rename(name ...int64) {
	if j == nil {
		return
	}
	for _, l := range j.logs {
		l.unstore()
	}
	j.prefix = j.prefix[:0]
	for _, n := range name {
		j.prefix = binary.AppendVarint(j.prefix, n)
	}
}

// Close deletes the entries of a scope, and saves no more of them. Its stores must still hold their names.
func (j *Journal) Close() {
	if j == nil {
		return
	}
	for _, l := range j.logs {
		l.RemoveAll()
	}
	j.logs, j.beforeSave, j.afterRestore, j.closed = nil, nil, nil, true
	j.closedScopes++
}

// Save writes what has changed since the last Save or Restore.
func (j *Journal) Save(delta *saved.Delta) error {
	j.write(delta)
	return j.err
}

func (j *Journal) write(delta *saved.Delta) {
	j.sweepScopes()
	all := append([]*Journal{j}, j.scopes...)
	for _, part := range all {
		for _, step := range part.beforeSave {
			step()
		}
	}
	delta.Take(&j.deletions)
	for _, part := range all {
		for _, l := range part.logs {
			l.save(delta)
		}
	}
}

// Restore fills the stores, which must be empty. If the entries are of another shape, the next Save replaces them all.
func (j *Journal) Restore(from *saved.Shape, entries saved.Entries) error {
	var translation *saved.Translation
	if from != nil && j.shape != nil {
		translation = saved.Translate(from, j.shape)
	}
	j.rewriting = translation != nil
	r := restorer{journal: j}
	for run := range entries {
		if j.rewriting {
			for _, e := range run {
				j.deletions.Delete(e.Group, e.Item)
			}
			var err error
			if run, err = translation.Apply(run); err != nil {
				return err
			}
		}
		if err := r.take(run); err != nil || j.err != nil {
			return cmp.Or(j.err, err)
		}
	}
	for _, part := range append(slices.Clone(j.scopes), j) {
		for _, step := range part.afterRestore {
			if err := step(); err != nil {
				return err
			}
		}
	}
	return j.err
}

// restorer hands entries to their logs, in batches of neighbours that go to the same one.
type restorer struct {
	journal *Journal
	batch   []saved.Entry
	name    []int64
}

func (r *restorer) take(run []saved.Entry) error {
	for len(run) > 0 {
		log, head, err := r.logOf(run[0].Item)
		if err != nil {
			return err
		}
		for r.batch = r.batch[:0]; len(run) > 0 && len(r.batch) < vec.BatchSize && bytes.HasPrefix(run[0].Item, head); run = run[1:] {
			r.batch = append(r.batch, saved.Entry{Group: run[0].Group, Item: run[0].Item[len(head):], Value: run[0].Value})
		}
		if err := log.restore(r.batch); err != nil {
			return fmt.Errorf("in section %d: %w", log.section, err)
		}
	}
	return nil
}

// logOf returns the log of an entry, and the start of the Item that tells it.
func (r *restorer) logOf(item []byte) (_ *Log, head []byte, err error) {
	reader, j := saved.NewReader(item), r.journal
	section := reader.Section()
	log := j.log(section)
	if log == nil && j.openScope != nil {
		r.name = r.name[:0]
		for range j.nameSize {
			r.name = append(r.name, reader.Int())
		}
		if err = reader.Err(); err == nil {
			j, err = j.openScope(r.name)
		}
		if err != nil {
			return nil, nil, err
		}
		log = j.log(section)
	}
	if log == nil {
		return nil, nil, fmt.Errorf("%w: the operator has no section %d", saved.ErrMalformed, section)
	}
	return log, item[:len(item)-len(reader.Rest())], nil
}

func (j *Journal) log(section saved.Section) *Log {
	if at := slices.IndexFunc(j.logs, func(l *Log) bool { return l.section == section }); at >= 0 {
		return j.logs[at]
	}
	return nil
}
