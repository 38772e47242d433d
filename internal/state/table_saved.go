package state

import "github.com/freshet-sql/freshet/internal/saved"

// TrackIn gives each row of an empty table an entry, whose Group is the row's key.
func (t *Table) TrackIn(journal *Journal, section saved.Section) {
	t.journal = journal
	t.keys.Track(journal, section, Contents{
		Append: func(b []byte, id int32) []byte { return t.codec.AppendSaved(b, t.rows.get(id)) },
		Read:   func(r *saved.Reader, id int32) { t.rows.set(id, t.codec.ReadSaved(r)) },
		Warm:   t.rows.warm,
	})
}

// Track readies an empty table for [Table.Save] and [Table.Restore].
func (t *Table) Track() { t.TrackIn(NewJournal(nil), saved.Rows) }

// Save writes what has changed since the last Save or Restore.
func (t *Table) Save(delta *saved.Delta) { t.journal.write(delta) }

// Restore fills an empty table.
func (t *Table) Restore(entries saved.Entries) error { return t.journal.Restore(nil, entries) }
