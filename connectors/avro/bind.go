package avro

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	av "github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// binding pairs an Avro type with a SQL type. The library is quickest with structs, so a binding makes
// a Go type to stand between the two, and values of that are used again for every row.
type binding struct {
	goType reflect.Type
	// read and write convert between a value of goType and a SQL value, which is NULL only if the binding is nullable.
	read     func(from reflect.Value) (vec.Value, error)
	write    func(to reflect.Value, v vec.Value) error
	nullable bool
}

func (b *binding) put(to reflect.Value, v vec.Value) error {
	if v.IsNull() && !b.nullable {
		return badValue("it is NULL, which the Avro schema does not allow")
	}
	return b.write(to, v)
}

// binder makes the bindings of one reader or writer.
type binder struct {
	writing bool
	arena   vec.Arena
}

// resolve replaces a reference to a named type with its definition.
func resolve(n *av.SchemaNode) (*av.SchemaNode, error) {
	if slices.Contains([]string{
		atype.Null, atype.Boolean, atype.Int, atype.Long, atype.Float, atype.Double, atype.Bytes, atype.String,
		atype.Record, atype.Enum, atype.Array, atype.Map, atype.Union, atype.Fixed,
	}, n.Type) {
		return n, nil
	}
	named, err := n.Schema()
	if err != nil {
		return nil, err
	}
	return named.Root(), nil
}

func (b *binder) bind(n *av.SchemaNode, t types.Type) (*binding, error) {
	n, err := resolve(n)
	switch {
	case err != nil:
		return nil, err
	case n.Type == atype.Union:
		return b.union(n, t)
	case n.Type == atype.Null && (!b.writing || t.ID == changelog.TypeNull):
		return &binding{
			goType: reflect.TypeFor[*bool](), nullable: true,
			read:  func(reflect.Value) (vec.Value, error) { return vec.Null, nil },
			write: func(reflect.Value, vec.Value) error { return nil },
		}, nil
	case n.Type == atype.Record && t.ID == changelog.TypeRow:
		return b.row(n, t)
	case n.Type == atype.Array && t.ID == changelog.TypeArray:
		return b.array(n, t)
	case n.Type == atype.Map && isMap(t) && types.IsText(t.Fields[0].Type):
		return b.dictionary(n, t)
	}
	if scalar := b.scalar(n, t); scalar != nil {
		return scalar, nil
	}
	return nil, fmt.Errorf("Avro's %s does not go with %s", cmp.Or(n.LogicalType, n.Type), t) //nolint:staticcheck // a name keeps its capital
}

// soleBranch returns the branch of a union that is not null, and whether there is a null beside it.
func soleBranch(n *av.SchemaNode) (branch *av.SchemaNode, nullable bool, _ error) {
	at := slices.IndexFunc(n.Branches, func(branch av.SchemaNode) bool { return branch.Type == atype.Null })
	switch {
	case len(n.Branches) == 1:
		return &n.Branches[0], false, nil
	case len(n.Branches) == 2 && at >= 0:
		return &n.Branches[1-at], true, nil
	}
	return nil, false, errors.New("a column can hold a union only of null and one other type")
}

func (b *binder) union(n *av.SchemaNode, t types.Type) (*binding, error) {
	branch, nullable, err := soleBranch(n)
	if err != nil {
		return nil, err
	}
	inner, err := b.bind(branch, t)
	if err != nil || !nullable {
		return inner, err
	}
	return &binding{
		goType: reflect.PointerTo(inner.goType), nullable: true,
		read: func(from reflect.Value) (vec.Value, error) {
			if from.IsNil() {
				return vec.Null, nil
			}
			return inner.read(from.Elem())
		},
		write: func(to reflect.Value, v vec.Value) error {
			if v.IsNull() {
				to.SetZero()
				return nil
			}
			return inner.write(pointee(to), v)
		},
	}, nil
}

// pointee returns what a pointer points to, making that if need be.
func pointee(pointer reflect.Value) reflect.Value {
	if pointer.IsNil() {
		pointer.Set(reflect.New(pointer.Type().Elem()))
	}
	return pointer.Elem()
}

// record pairs the fields of an Avro record with those of a SQL row, by name.
type record struct {
	goType reflect.Type
	names  []string
	// members has a binding for each field of the row, or nil if the record lacks it. places has its index in goType.
	members []*binding
	places  []int
}

func (b *binder) record(n *av.SchemaNode, fields []changelog.Field) (*record, error) {
	r := &record{members: make([]*binding, len(fields)), places: make([]int, len(fields))}
	var members []reflect.StructField
	add := func(name string, t reflect.Type, options string) {
		members = append(members, reflect.StructField{Name: fmt.Sprint("F", len(members)), Type: t, Tag: reflect.StructTag(fmt.Sprintf("avro:%q", name+options))})
	}
	for i, field := range fields {
		r.names = append(r.names, field.Name)
		at := slices.IndexFunc(n.Fields, func(f av.SchemaField) bool { return f.Name == field.Name })
		if at < 0 && (b.writing || field.NotNull) {
			return nil, fmt.Errorf("the record %s has no field %s", n.Name, diag.Quote(field.Name))
		} else if at < 0 {
			continue
		}
		member, err := b.bind(&n.Fields[at].Type, field.Type)
		if err != nil {
			return nil, inField(field.Name, err)
		}
		r.members[i], r.places[i] = member, len(members)
		add(field.Name, member.goType, "")
	}
	for _, f := range n.Fields {
		switch {
		case !b.writing || slices.Contains(r.names, f.Name):
		case f.HasDefault:
			add(f.Name, reflect.TypeFor[any](), ",omitzero") // which writes the default
		default:
			return nil, fmt.Errorf("the field %s of the record %s has no column and no default", diag.Quote(f.Name), n.Name)
		}
	}
	r.goType = reflect.StructOf(members)
	return r, nil
}

func (r *record) get(from reflect.Value, i int) (vec.Value, error) {
	if r.members[i] == nil {
		return vec.Null, nil
	}
	v, err := r.members[i].read(from.Field(r.places[i]))
	if err != nil {
		return vec.Null, inField(r.names[i], err)
	}
	return v, nil
}

func (r *record) set(to reflect.Value, i int, v vec.Value) error {
	if err := r.members[i].put(to.Field(r.places[i]), v); err != nil {
		return inField(r.names[i], err)
	}
	return nil
}

func (b *binder) row(n *av.SchemaNode, t types.Type) (*binding, error) {
	r, err := b.record(n, t.Fields)
	if err != nil {
		return nil, err
	}
	return &binding{
		goType: r.goType, read: b.packer(func(reflect.Value) int { return len(t.Fields) }, r.get),
		write: func(to reflect.Value, v vec.Value) error {
			for i, item := range vec.Items(v.Text()) {
				if err := r.set(to, i, item); err != nil {
					return err
				}
			}
			return nil
		},
	}, nil
}

// packer returns a function that reads a nested value, given how to count and read its items.
func (b *binder) packer(count func(reflect.Value) int, item func(reflect.Value, int) (vec.Value, error)) func(reflect.Value) (vec.Value, error) {
	var packed []byte
	return func(from reflect.Value) (vec.Value, error) {
		packed = packed[:0]
		for i := range count(from) {
			v, err := item(from, i)
			if err != nil {
				return vec.Null, err
			}
			packed = vec.AppendItem(packed, v)
		}
		return vec.StringValue(b.arena.Copy(packed)), nil
	}
}

func (b *binder) array(n *av.SchemaNode, t types.Type) (*binding, error) {
	element, err := b.bind(n.Items, types.Element(t))
	if err != nil {
		return nil, err
	}
	return &binding{
		goType: reflect.SliceOf(element.goType),
		read:   b.packer(reflect.Value.Len, func(from reflect.Value, i int) (vec.Value, error) { return element.read(from.Index(i)) }),
		write: func(to reflect.Value, v vec.Value) error {
			to.SetLen(0)
			to.Grow(1) // nil would be taken for null
			for i, item := range vec.Items(v.Text()) {
				to.Grow(1)
				to.SetLen(i + 1)
				if err := element.put(to.Index(i), item); err != nil {
					return err
				}
			}
			return nil
		},
	}, nil
}

func (b *binder) dictionary(n *av.SchemaNode, t types.Type) (*binding, error) {
	keyType, valueType := types.Entry(t)
	value, err := b.bind(n.Values, valueType)
	if err != nil {
		return nil, err
	}
	key, goType := b.text(), reflect.MapOf(reflect.TypeFor[string](), value.goType)
	var entries []vec.Entry
	return &binding{
		goType: goType,
		read: func(from reflect.Value) (vec.Value, error) {
			entries = entries[:0]
			for name, content := range from.Seq2() {
				k, keyErr := key.read(name)
				v, err := value.read(content)
				if err = cmp.Or(keyErr, err); err != nil {
					return vec.Null, err
				}
				entries = append(entries, vec.Entry{Key: k, Value: v})
			}
			from.Clear() // the library would add the next row's entries to these
			return vec.StringValue(b.arena.Finish(vec.AppendEntries(b.arena.Begin(), entries, keyType))), nil
		},
		write: func(to reflect.Value, packed vec.Value) error {
			to.Set(reflect.MakeMap(goType))
			for k, v := range vec.Entries(packed.Text()) {
				name, content := reflect.New(key.goType).Elem(), reflect.New(value.goType).Elem()
				if err := cmp.Or(key.put(name, k), value.put(content, v)); err != nil {
					return err
				}
				to.SetMapIndex(name, content)
			}
			return nil
		},
	}, nil
}
