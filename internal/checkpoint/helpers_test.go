package checkpoint

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet/internal/durable"
	"github.com/freshet-sql/freshet/internal/durable/disktest"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// unlessShort returns full, or less under -short.
func unlessShort(full, less int) int {
	if testing.Short() {
		return less
	}
	return full
}

func on(disk *disktest.Disk) storage.Storage { return durable.Folder{Disk: disk, Path: "disk"} }

// open returns a store that compacts at the least excuse, and merges in several shares.
func open(t testing.TB, in storage.Storage, options Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), in, options)
	require.NoError(t, err)
	s.limits = limits{fanIn: 4, slack: 16, mostIndexed: 16}
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// settle waits for the compaction, if there is one.
func (s *Store) settle() {
	if s.compaction != nil {
		<-s.compaction.done
	}
}

func commit(t testing.TB, s *Store) int64 {
	t.Helper()
	number, err := s.Commit(t.Context(), 0)
	require.NoError(t, err)
	return number
}

func owner(name string, operators ...string) Owner {
	o := Owner{Name: Name{Job, name}}
	for _, id := range operators {
		o.Operators = append(o.Operators, Operator{Shape: saved.Shape{ID: id}})
	}
	return o
}

// put stages items with their values, given as "item=value", or their deletion, given as "item".
func put(s *Store, name string, changes ...string) {
	delta := new(saved.Delta)
	for _, change := range changes {
		item, value, isPut := strings.Cut(change, "=")
		delta.Add(saved.Entry{Item: []byte(item), Value: []byte(value), Deleted: !isPut})
	}
	s.Stage(owner(name, "op"), map[string][]*saved.Delta{"op": {delta}})
}

// model holds "group|item=value" in order, by "owner/operator".
type model map[string][]string

func dump(t testing.TB, s *Store) model {
	t.Helper()
	m := model{}
	for _, o := range s.Owners() {
		for _, operator := range o.Operators {
			key := o.Name.Name + "/" + operator.Shape.ID
			require.NoError(t, s.Read(t.Context(), o.Name, operator.Shape.ID, func(entries []saved.Entry) error {
				for _, e := range entries {
					m[key] = append(m[key], fmt.Sprintf("%s|%s=%s", e.Group, e.Item, e.Value))
				}
				return nil
			}))
		}
	}
	return m
}

func (m model) clone() model { return maps.Clone(m) }

func (m model) apply(key string, e saved.Entry) {
	prefix := fmt.Sprintf("%s|%s=", e.Group, e.Item)
	entries := slices.DeleteFunc(slices.Clone(m[key]), func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	if !e.Deleted {
		entries = append(entries, prefix+string(e.Value))
	}
	if m[key] = entries; len(entries) == 0 {
		delete(m, key)
	}
}

// change stages random changes to one owner, and makes them in the model.
func (m model) change(random *rand.Rand, s *Store) {
	o := owner(fmt.Sprint("job", random.IntN(3)), "a", "b")
	first, second := o.Name.Name+"/a", o.Name.Name+"/b"
	switch random.IntN(50) {
	case 0:
		s.Drop(o.Name)
		delete(m, first)
		delete(m, second)
	case 1:
		s.Clear(o.Name, "a")
		delete(m, first)
	case 2:
		o.Operators = o.Operators[:1]
		delete(m, second)
	}
	deltas := map[string][]*saved.Delta{}
	for _, operator := range o.Operators {
		for range 1 + random.IntN(2) {
			delta := new(saved.Delta)
			for range 1 + random.IntN(1<<random.IntN(6)) {
				// The same bytes are split in different ways, which makes different keys.
				key := fmt.Appendf(nil, "%02d", random.IntN(60))
				split := random.IntN(3)
				e := saved.Entry{Group: key[:split], Item: key[split:], Value: fmt.Append(nil, random.Uint32())[:random.IntN(4)], Deleted: random.IntN(4) == 0}
				delta.Add(e)
				m.apply(o.Name.Name+"/"+operator.Shape.ID, e)
			}
			deltas[operator.Shape.ID] = append(deltas[operator.Shape.ID], delta)
		}
	}
	s.Stage(o, deltas)
}

func filesOfKind(t testing.TB, in storage.Storage, kind string) []string {
	t.Helper()
	names, err := in.List(t.Context())
	require.NoError(t, err)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, kind) })
}
