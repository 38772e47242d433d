package jsonfmt

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

var (
	errWantObject = errors.New("want an object")
	errWantArray  = errors.New("want an array")
	errWantScalar = errors.New("want a single value")
)

// node says how to read a value of one type, and holds the memory for doing so.
type node struct {
	t    types.Type
	path string // names the value in messages
	// children read the fields of a ROW, the element of an ARRAY, or a map's key and value.
	children []*node

	key    string // the name of a ROW's field as it usually stands in the text, with quotes and colon
	unread bool   // the query does not need the field
	byName map[string]int

	values  []vec.Value
	seen    []bool
	entries []vec.Entry
	packed  []byte
	clock   scalar.Clock
}

func newNode(t types.Type, path string) *node {
	n := &node{t: t, path: path}
	switch t.ID {
	case changelog.TypeArray:
		n.children = []*node{newNode(types.Element(t), path)}
	case changelog.TypeMap, changelog.TypeMultiset:
		key, value := types.Entry(t)
		n.children = []*node{newNode(key, path), newNode(value, path)}
	case changelog.TypeRow:
		n.byName = make(map[string]int, len(t.Fields))
		n.values, n.seen = make([]vec.Value, len(t.Fields)), make([]bool, len(t.Fields))
		for i, field := range t.Fields {
			child := newNode(field.Type, strings.TrimPrefix(path+"."+field.Name, "."))
			child.key = string(appendQuoted(nil, field.Name, false)) + ":"
			n.children, n.byName[field.Name] = append(n.children, child), i
		}
	}
	return n
}

// reader turns JSON into SQL values. A value that does not fit its type becomes NULL,
// and the first such fault of a record is kept.
type reader struct {
	scanner
	options *readOptions
	arena   vec.Arena
	fault   error
	faultAt int
}

func (r *reader) reject(at int, err error) {
	if r.fault == nil {
		r.fault, r.faultAt = err, at
	}
}

// bad rejects the value just read.
func (r *reader) bad(n *node, err error) vec.Value {
	if r.fault == nil {
		r.reject(r.at, stream.InColumn(n.path, err))
	}
	return vec.Null
}

// fields reads the object at the current position into values, leaving alone those that it lacks.
func (r *reader) fields(row *node, values []vec.Value) {
	start := r.at
	if r.options.requireFields {
		clear(row.seen)
	}
	next := 0 // fields mostly come in the declared order
	for more := r.open('}'); more; more = r.more('}') {
		i := next
		if r.peek(); i < len(row.children) && strings.HasPrefix(r.text[r.at:], row.children[i].key) {
			r.at += len(row.children[i].key)
		} else {
			var known bool
			if i, known = row.byName[r.key()]; !known {
				r.skip()
				continue
			}
		}
		if child := row.children[i]; child.unread {
			r.skip()
		} else {
			values[i] = r.value(child)
		}
		row.seen[i], next = true, i+1
	}
	if r.options.requireFields {
		if i := slices.Index(row.seen, false); i >= 0 {
			r.reject(start, diag.Errorf(diag.ErrBadValue, "the field %s is missing, and '%sfail-on-missing-field' is set",
				diag.Quote(row.children[i].path), r.prefix))
		}
	}
}

func (r *reader) value(n *node) vec.Value {
	switch c := r.peek(); c {
	case '"':
		text, valid := r.quoted()
		return r.fromString(n, text, valid)
	case '{', '[':
		return r.nested(n, c)
	}
	text := r.literal()
	switch id := n.t.ID; {
	case text == "null":
		return vec.Null
	case id >= changelog.TypeTinyInt && id <= changelog.TypeDouble:
		value, err := scalar.Number(text, &n.t)
		if err != nil {
			return r.bad(n, scalar.Mismatch(text, &n.t, err))
		}
		return value
	case id == changelog.TypeBinary || id == changelog.TypeBytes:
		return r.bad(n, scalar.Mismatch(text, &n.t, errors.New("want a string")))
	}
	return r.fromString(n, text, true)
}

func (r *reader) fromString(n *node, text string, valid bool) vec.Value {
	switch id := n.t.ID; {
	case !valid:
		return r.bad(n, r.options.NotUTF8(text))
	case id == changelog.TypeString || id == changelog.TypeChar:
		return vec.StringValue(r.arena.Copy(vec.ReadOnlyBytes(text)))
	case id == changelog.TypeTimestamp && n.t.Precision <= 6:
		if micros, ok := n.clock.Micros(text, n.t.Precision); ok {
			return vec.IntValue(micros)
		}
	}
	value, err := r.options.locale.Parse(text, &n.t)
	if err != nil {
		return r.bad(n, err)
	}
	return value
}

func (r *reader) nested(n *node, bracket byte) vec.Value {
	start, packed := r.at, n.packed[:0]
	switch id := n.t.ID; {
	case id == changelog.TypeString || id == changelog.TypeChar:
		if packed = r.appendCompact(packed); !utf8.ValidString(r.text[start:r.at]) {
			return r.bad(n, r.options.NotUTF8(r.text[start:r.at]))
		}
	case id == changelog.TypeArray && bracket == '[':
		for more := r.open(']'); more; more = r.more(']') {
			packed = vec.AppendItem(packed, r.value(n.children[0]))
		}
	case id == changelog.TypeRow && bracket == '{':
		clear(n.values)
		r.fields(n, n.values)
		for _, value := range n.values {
			packed = vec.AppendItem(packed, value)
		}
	case (id == changelog.TypeMap || id == changelog.TypeMultiset) && bracket == '{':
		n.entries = n.entries[:0]
		for more := r.open('}'); more; more = r.more('}') {
			name := r.key()
			key := r.fromString(n.children[0], name, utf8.ValidString(name))
			n.entries = append(n.entries, vec.Entry{Key: key, Value: r.value(n.children[1])})
		}
		packed = vec.AppendEntries(packed, n.entries, n.children[0].t)
	default:
		r.skip()
		return r.bad(n, scalar.Mismatch(r.text[start:r.at], &n.t, wantedShape(n.t)))
	}
	n.packed = packed
	return vec.StringValue(r.arena.Copy(packed))
}

func wantedShape(t types.Type) error {
	switch {
	case t.ID == changelog.TypeArray:
		return errWantArray
	case types.IsNested(t):
		return errWantObject
	}
	return errWantScalar
}
