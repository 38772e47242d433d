package govalue

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
)

// member is a field of a struct, or of a struct embedded in it.
type member struct {
	name   string // the tag, or without one the field's name
	goName string
	tagged bool
	goType reflect.Type
	index  []int
	// offset locates the field if it is direct: not behind an embedded pointer.
	offset uintptr
	direct bool
}

// in returns the field, or the zero Value if it lies behind a nil pointer.
func (m *member) in(record reflect.Value) reflect.Value {
	if len(m.index) == 0 {
		return record
	}
	field, _ := record.FieldByIndexErr(m.index)
	return field
}

// target returns the field for setting, and makes the embedded structs on the way to it.
func (m *member) target(v reflect.Value) reflect.Value {
	for _, i := range m.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}

func isRecord(t reflect.Type) bool { return t.Kind() == reflect.Struct && classOf(t) == other }

// membersOf lists the fields of a struct that stand for columns. As in Go, one that is embedded
// less deeply hides others of its name.
func membersOf(t reflect.Type) ([]member, error) {
	members, err := flatten(member{direct: true}, []reflect.Type{t})
	depths := map[string]int{}
	for _, m := range members {
		if depth, seen := depths[m.name]; !seen || len(m.index) < depth {
			depths[m.name] = len(m.index)
		}
	}
	return slices.DeleteFunc(members, func(m member) bool { return len(m.index) > depths[m.name] }), err
}

// flatten lists the members of the last of some structs, each of which is embedded in the one before.
func flatten(outer member, path []reflect.Type) (members []member, err error) {
	t := path[len(path)-1]
	for field := range t.Fields() {
		tag, _, _ := strings.Cut(field.Tag.Get("sql"), ",")
		m := member{
			name: cmp.Or(tag, field.Name), goName: field.Name, tagged: tag != "", goType: field.Type,
			index: slices.Concat(outer.index, field.Index), offset: outer.offset + field.Offset, direct: outer.direct,
		}
		inner, isPointer := field.Type, field.Type.Kind() == reflect.Pointer
		if isPointer {
			inner = inner.Elem()
		}
		switch {
		case !field.Anonymous || m.tagged || !isRecord(inner) || isNullable(inner, changelog.TypeRow):
			if field.IsExported() && tag != "-" {
				members = append(members, m)
			}
		case isPointer && !field.IsExported():
			return nil, fmt.Errorf("%s embeds a pointer to the unexported %s; embed it by value", t, field.Name)
		case !slices.Contains(path, inner):
			m.direct = m.direct && !isPointer
			embedded, err := flatten(m, append(path, inner))
			if err != nil {
				return nil, err
			}
			members = append(members, embedded...)
		}
	}
	return members, nil
}

// fold drops what matching by name ignores.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// matchStruct returns the field of a struct for each column, or field of a ROW. None may be left over.
func matchStruct(t reflect.Type, columns []changelog.Field) ([]member, error) {
	unused, err := membersOf(t)
	if err != nil {
		return nil, err
	}
	matched := make([]member, len(columns))
	for _, matches := range []func(m member, column string) bool{
		func(m member, column string) bool { return m.name == column },
		func(m member, column string) bool { return !m.tagged && fold(m.name) == fold(column) },
	} {
		for i, column := range columns {
			fits := func(m member) bool { return matches(m, column.Name) }
			at := slices.IndexFunc(unused, fits)
			if at < 0 || matched[i].index != nil {
				continue
			}
			matched[i] = unused[at]
			unused = slices.Delete(unused, at, at+1)
			if rival := slices.IndexFunc(unused, fits); rival >= 0 {
				return nil, fmt.Errorf("the fields %s and %s of %s both match the column %q",
					matched[i].goName, unused[rival].goName, t, column.Name)
			}
		}
	}
	if i := slices.IndexFunc(matched, func(m member) bool { return m.index == nil }); i >= 0 {
		candidates := make([]string, len(unused))
		for j, m := range unused {
			candidates[j] = m.name
		}
		return nil, fmt.Errorf("%s has no exported field for the column %q%s", t, columns[i].Name, diag.Suggest(columns[i].Name, candidates))
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("the field %s of %s matches none of the columns %s; tag it `sql:\"-\"` to leave it out",
			unused[0].goName, t, strings.Join(types.Names(columns), ", "))
	}
	return matched, nil
}

// splitter returns the value for each column of a row that is a slice or a map. It may use scratch,
// which has room for them.
type splitter func(row reflect.Value, scratch []any) ([]any, error)

// planSplit returns nil unless t is like [changelog.Row] or map[string]any.
func planSplit(t reflect.Type, columns []changelog.Field) splitter {
	switch {
	case isAnySlice(t):
		return func(row reflect.Value, _ []any) ([]any, error) {
			if row.Len() != len(columns) {
				return nil, fmt.Errorf("there are %d values for %d columns", row.Len(), len(columns))
			}
			return get[[]any](row), nil
		}
	case isAnyMap(t):
		return newKeyIndex(columns).split
	}
	return nil
}

// keyIndex matches the keys of a map to columns as the names of a struct's fields are matched.
type keyIndex struct {
	names         []string
	exact, folded map[string]int // in folded, -1 is a name that several columns share
}

func newKeyIndex(columns []changelog.Field) *keyIndex {
	k := &keyIndex{names: types.Names(columns), exact: map[string]int{}, folded: map[string]int{}}
	for i, name := range k.names {
		k.exact[name] = i
		if _, taken := k.folded[fold(name)]; taken {
			i = -1
		}
		k.folded[fold(name)] = i
	}
	return k
}

// split is a [splitter]. A column without a key is NULL.
func (k *keyIndex) split(row reflect.Value, values []any) ([]any, error) {
	clear(values)
	for key, value := range get[map[string]any](row) {
		i, found := k.exact[key]
		if !found {
			i, found = k.folded[fold(key)]
		}
		switch {
		case !found || i < 0:
			return nil, fmt.Errorf("the key %s matches no column%s", diag.Quote(key), diag.Suggest(key, k.names))
		case value == nil:
		case values[i] != nil:
			return nil, fmt.Errorf("two keys match the column %q", k.names[i])
		default:
			values[i] = value
		}
	}
	return values, nil
}
