package checkpoint

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// contents is all that a checkpoint holds. The values in its maps never change, so a copy of the maps is a snapshot.
type contents struct {
	counter  int64
	imported string // the name of the manifest that was last imported
	owners   map[Name]Owner
	pieces   map[operatorKey][]*piece // oldest first, so the staged ones are last
}

type operatorKey struct {
	owner Name
	id    string
}

func newContents() contents {
	return contents{owners: map[Name]Owner{}, pieces: map[operatorKey][]*piece{}}
}

func (c contents) clone() contents {
	c.owners, c.pieces = maps.Clone(c.owners), maps.Clone(c.pieces)
	return c
}

func (c contents) names() []Name {
	return slices.SortedFunc(maps.Keys(c.owners), func(a, b Name) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
}

// operators yields the operators that have entries, in a fixed order.
func (c contents) operators() iter.Seq2[operatorKey, []*piece] {
	return func(yield func(operatorKey, []*piece) bool) {
		for _, name := range c.names() {
			for _, operator := range c.owners[name].Operators {
				key := operatorKey{name, operator.Shape.ID}
				if pieces := c.pieces[key]; len(pieces) > 0 && !yield(key, pieces) {
					return
				}
			}
		}
	}
}

// finished reports whether an operator's input has ended.
func (c contents) finished(key operatorKey) bool {
	return slices.ContainsFunc(c.owners[key.owner].Operators, func(o Operator) bool { return o.Shape.ID == key.id && o.Finished })
}

// files returns how many bytes of each data file are in use.
func (c contents) files() map[*file]int64 {
	used := map[*file]int64{}
	for _, pieces := range c.pieces {
		for _, p := range pieces[:firstStaged(pieces)] {
			used[p.file] += p.size
		}
	}
	return used
}

// replacement is a piece that means the same as some neighbouring pieces of an operator.
type replacement struct {
	key operatorKey
	old []*piece
	new *piece
}

// replace makes the replacements whose old pieces are still there.
func (c contents) replace(replacements []replacement) {
	for _, r := range replacements {
		pieces := c.pieces[r.key]
		at := slices.Index(pieces, r.old[0])
		if at < 0 {
			continue
		}
		var middle []*piece
		if r.new.entries > 0 {
			middle = []*piece{r.new}
		}
		c.pieces[r.key] = slices.Concat(pieces[:at], middle, pieces[at+len(r.old):])
	}
}

// mapText returns a copy of an owner, with each text that users choose put through change.
func (o Owner) mapText(change func(string) string) Owner {
	o.Name.Name = change(o.Name.Name)
	inputs, positions := o.Inputs, o.Positions
	o.Inputs, o.Positions = nil, nil
	if len(inputs) > 0 {
		o.Inputs = make(map[string]int64, len(inputs))
	}
	for name, version := range inputs {
		o.Inputs[change(name)] = version
	}
	if len(positions) > 0 {
		o.Positions = make(map[string]string, len(positions))
	}
	for writer, position := range positions {
		o.Positions[change(writer)] = change(position)
	}
	o.Sources = append([]Source(nil), o.Sources...)
	for i := range o.Sources {
		source := &o.Sources[i]
		source.Table, source.Position = change(source.Table), change(source.Position)
	}
	o.Rules, o.Operators = append([]string(nil), o.Rules...), append([]Operator(nil), o.Operators...)
	return o
}

func (o Owner) clone() Owner { return o.mapText(func(text string) string { return text }) }

func (o Owner) lists(operatorID string) bool {
	return slices.ContainsFunc(o.Operators, func(operator Operator) bool { return operator.Shape.ID == operatorID })
}
