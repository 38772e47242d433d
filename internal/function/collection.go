package function

import (
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func collections() section {
	return section{title: "Rows, arrays and maps", signatures: append([]signature{
		{"ROW", "'ROW'(any...)", "ROW", bindRow, "Its fields are named `EXPR$0`, `EXPR$1` and so on. Also written `(a, b)`."},
		{"ARRAY", "'ARRAY['any...']'", "ARRAY", bindArray, "An array of the common type."},
		{"MAP", "'MAP['{key:any, value:any}...']'", "MAP", bindMap, "Of equal keys, the last wins."},
		{"ITEM", "array'['index:integer']'", "element", bindArrayItem, "Counts from 1. NULL past the end."},
		{"ITEM", "{map|multiset}'['key:any']'", "value or count", bindMapItem, "NULL for an absent key."},
		{"ITEM", "row'['{string|integer}']'", "field", bindRowItem, "A field, by a literal name or position."},
		{"CARDINALITY", "@({array|map|multiset})", "INT", rowwise(pure, cardinality), "The number of elements, or of distinct keys."},
		{"ELEMENT", "@(array)", "element", ofElement(strict, onlyElement), "The only element, or NULL if there is none. More than one is an error."},
		{"MAP_KEYS", "@(map)", "ARRAY", bindMapHalf(0), "The keys, in order."},
		{"MAP_VALUES", "@(map)", "ARRAY", bindMapHalf(1), "The values, in the order of their keys."},
		{"MAP_ENTRIES", "@(map)", "ARRAY<ROW<key, value>>", bindMapEntries, "The entries, in the order of their keys."},
		{"MAP_FROM_ARRAYS", "@(keys:array, values:array)", "MAP", bindMapFromArrays, "Arrays of different lengths are an error."},
		{"MAP_UNION", "@(map...)", "common type", unified(concatItems), "All the entries. Of equal keys, the last wins."},
	}, arraySignatures()...)}
}

// unpack replaces the contents of items with those of a nested value.
func unpack(items []vec.Value, packed string) []vec.Value { return appendItems(items[:0], packed) }

func appendItems(items []vec.Value, packed string) []vec.Value {
	for packed != "" {
		var item vec.Value
		item, packed = vec.NextItem(packed)
		items = append(items, item)
	}
	return items
}

// unpack returns the items of an argument, which are valid until the next call.
func (r *row) unpack(i int) []vec.Value {
	r.items = unpack(r.items, r.text(i))
	return r.items
}

// pack returns the value of type t that has these items. For a map they are keys and values in turn.
func (r *row) pack(items []vec.Value, t changelog.Type) (vec.Value, error) {
	size := len(items) * itemSize
	for _, item := range items {
		size += len(item.Text())
	}
	if err := checkSize(size); err != nil {
		return vec.Null, err
	}
	built := r.arena.Begin()
	if t.ID == changelog.TypeMap || t.ID == changelog.TypeMultiset {
		r.entries = r.entries[:0]
		for pair := range slices.Chunk(items, 2) {
			r.entries = append(r.entries, vec.Entry{Key: pair[0], Value: pair[1]})
		}
		return r.finish(vec.AppendEntries(built, r.entries, t.Fields[0].Type))
	}
	for _, item := range items {
		built = vec.AppendItem(built, item)
	}
	return r.finish(built)
}

// packResult packs a value of the call's own type.
func (r *row) packResult(items []vec.Value) (vec.Value, error) { return r.pack(items, r.call.DataType) }

func packArguments(r *row) (vec.Value, error) {
	r.items = r.items[:0]
	for i := range r.args {
		r.items = append(r.items, r.value(i))
	}
	return r.packResult(r.items)
}

func bindRow(c *call) (expr.Expr, error) {
	fields := make([]changelog.Field, len(c.args))
	for i, arg := range c.args {
		fields[i] = changelog.Field{Name: fmt.Sprintf("EXPR$%d", i), Type: arg.Type()}
	}
	return construct(c.name, types.Row(fields...), c.args)
}

func bindArray(c *call) (expr.Expr, error) {
	elements, element, err := byOperator.unify(c.name, c.args)
	if err != nil {
		return nil, err
	}
	return construct(c.name, types.Array(element), elements)
}

func bindMap(c *call) (expr.Expr, error) {
	var halves [2][]expr.Expr
	var halfTypes [2]changelog.Type
	for i, arg := range c.args {
		halves[i%2] = append(halves[i%2], arg)
	}
	for i, half := range halves {
		var err error
		if halves[i], halfTypes[i], err = byOperator.unify(c.name, half); err != nil {
			return nil, err
		}
	}
	for i := range c.args {
		c.args[i] = halves[i%2][i/2]
	}
	return construct(c.name, types.Map(halfTypes[0], halfTypes[1]), c.args)
}

func construct(name string, t changelog.Type, items []expr.Expr) (expr.Expr, error) {
	const mostTypes = 1 << 16 // views that each nest the last one twice would double it every time
	const deepest = 1000
	if parts, depth := measure(t); parts > mostTypes || depth > deepest {
		return nil, diag.Errorf(diag.ErrLimit, "the type of this %s has more than %d parts, or nests them deeper than %d", name, mostTypes, deepest)
	}
	return apply(name, lenient, perRow(packArguments), t, items...), nil
}

func measure(t changelog.Type) (parts, depth int) {
	for _, field := range t.Fields {
		inner, below := measure(field.Type)
		parts, depth = parts+inner, max(depth, below+1)
	}
	return parts + 1, depth
}

// Field returns the i-th field of a ROW, counting from 0.
func Field(of expr.Expr, i int) expr.Expr {
	if constructor, ok := expr.AsCall(of, "ROW"); ok {
		return constructor.Args[i]
	}
	return apply("FIELD", pure, perRow(itemAt), of.Type().Fields[i].Type, of, expr.BigInt(int64(i)+1))
}

func itemAt(r *row) (vec.Value, error) {
	var item vec.Value
	for packed, left := r.text(0), r.int(1); left > 0; left-- {
		if packed == "" {
			return vec.Null, nil
		}
		item, packed = vec.NextItem(packed)
	}
	return item, nil
}

func bindArrayItem(c *call) (expr.Expr, error) {
	if index, ok := constant(c.args[1]); ok && index.Int() < 1 {
		return nil, invalid("an array index starts at 1, but this one is %d", index.Int())
	}
	return ofElement(pure, itemAt)(c)
}

// ofElement binds a function that returns an element of its first argument.
func ofElement(t traits, f rowFunc) binder {
	return func(c *call) (expr.Expr, error) {
		return apply(c.name, t, perRow(f), types.Element(c.args[0].Type()), c.args...), nil
	}
}

func bindMapItem(c *call) (expr.Expr, error) {
	of, key := c.args[0], c.args[1]
	keyType, valueType := types.Entry(of.Type())
	common, ok := byFunction.merge(keyType, key.Type())
	if !ok {
		return nil, invalid("a key of type %s cannot be looked up in %s", key.Type(), of.Type())
	}
	if !sameBits(keyType, common) {
		widened := changelog.Type{ID: of.Type().ID, Fields: slices.Clone(of.Type().Fields)}
		widened.Fields[0].Type = common
		of = coerce(of, widened)
	}
	return apply(c.name, pure, perRow(func(r *row) (vec.Value, error) {
		wanted := r.value(1)
		for key, value := range vec.Entries(r.text(0)) {
			if key == wanted {
				return value, nil
			}
		}
		return vec.Null, nil
	}), valueType, of, coerce(key, common)), nil
}

func bindRowItem(c *call) (expr.Expr, error) {
	t := c.args[0].Type()
	which, known := constant(c.args[1])
	at := which.Int() - 1
	if types.IsText(c.args[1].Type()) {
		at = int64(slices.IndexFunc(t.Fields, func(f changelog.Field) bool { return f.Name == which.Text() }))
	}
	if !known || at < 0 || at >= int64(len(t.Fields)) {
		return nil, invalid("the index must be a literal that names or numbers a field of %s", t)
	}
	return Field(c.args[0], int(at)), nil
}

func cardinality(r *row) (vec.Value, error) {
	count := len(r.unpack(0))
	if r.typeOf(0).ID != changelog.TypeArray {
		count /= 2
	}
	return vec.IntValue(int64(count)), nil
}

func onlyElement(r *row) (vec.Value, error) {
	switch items := r.unpack(0); len(items) {
	case 0:
		return vec.Null, nil
	case 1:
		return items[0], nil
	default:
		return vec.Null, fmt.Errorf("the array has %d elements, not one", len(items))
	}
}

// bindMapHalf lists a map's keys (half 0) or its values (half 1).
func bindMapHalf(half int) binder {
	return func(c *call) (expr.Expr, error) {
		return apply(c.name, strict, perRow(func(r *row) (vec.Value, error) {
			items := r.unpack(0)
			for i := range len(items) / 2 {
				items[i] = items[2*i+half]
			}
			return r.packResult(items[:len(items)/2])
		}), types.Array(c.args[0].Type().Fields[half].Type), c.args...), nil
	}
}

func bindMapEntries(c *call) (expr.Expr, error) {
	key, value := types.Entry(c.args[0].Type())
	entry := types.Row(changelog.Field{Name: "key", Type: key}, changelog.Field{Name: "value", Type: value})
	return apply(c.name, strict, perRow(func(r *row) (_ vec.Value, err error) {
		items := r.unpack(0)
		for i := range len(items) / 2 {
			if items[i], err = r.pack(items[2*i:2*i+2], entry); err != nil {
				return vec.Null, err
			}
		}
		return r.packResult(items[:len(items)/2])
	}), types.Array(entry), c.args...), nil
}

func bindMapFromArrays(c *call) (expr.Expr, error) {
	return apply(c.name, strict, perRow(func(r *row) (vec.Value, error) {
		r.items = r.items[:0]
		keys, values := r.text(0), r.text(1)
		for keys != "" && values != "" {
			var key, value vec.Value
			key, keys = vec.NextItem(keys)
			value, values = vec.NextItem(values)
			r.items = append(r.items, key, value)
		}
		if keys != "" || values != "" {
			return vec.Null, fmt.Errorf("there are %d keys for %d values", len(r.unpack(0)), len(r.unpack(1)))
		}
		return r.packResult(r.items)
	}), types.Map(types.Element(c.args[0].Type()), types.Element(c.args[1].Type())), c.args...), nil
}

// unified binds a strict function whose arguments and result all have their common type.
func unified(f rowFunc) binder {
	return func(c *call) (expr.Expr, error) {
		args, common, err := byFunction.unify(c.name, c.args)
		if err != nil {
			return nil, err
		}
		return apply(c.name, strict, perRow(f), common, args...), nil
	}
}

// allItems unpacks every argument, one after another.
func (r *row) allItems() ([]vec.Value, error) {
	r.items = r.items[:0]
	size := 0
	for i := range r.args {
		if size += len(r.text(i)); size > maxValueSize || len(r.items) > mostItems {
			return nil, errValueSize
		}
		r.items = appendItems(r.items, r.text(i))
	}
	return r.items, nil
}

func concatItems(r *row) (vec.Value, error) {
	items, err := r.allItems()
	if err != nil {
		return vec.Null, err
	}
	return r.packResult(items)
}
