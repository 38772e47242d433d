package fed

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// admit refuses a write that adds rows for which the engine's memory budget has no room.
func (t *Table) admit(batch *vec.Batch) error {
	adds := len(batch.Kinds) == 0 || slices.ContainsFunc(batch.Kinds, func(k changelog.Kind) bool { return !k.Retracts() })
	if !adds || t.Memory.Admit(batch.Bytes) == nil {
		return nil
	}
	if l, ok := t.store.(*log); ok {
		l.trimmed()
		t.account()
	}
	return diag.InTable(t.Name, t.Memory.Admit(batch.Bytes))
}

func (t *Table) account() { t.Memory.Resize(t.store.bytes()) }

func (k keyed) bytes() int { return k.table.Bytes() }

func (b *bag) bytes() int { return b.rows.Bytes() }

func (l *log) bytes() int { return l.batchBytes + paged.SliceBytes(l.writes) }
