package dashboard

// layout places a graph in rows, so that every edge runs down from one row to the next.
//
// A slot is a number: the position of an operator, or above those, a gap through which an edge passes.
type layout struct {
	Rows [][]int `json:"rows"`
	// Edges lists the slots that each edge visits, from one operator to another.
	Edges [][]int `json:"edges"`
}

// arrange lays out a graph, given the inputs of each node. Inputs come before their readers.
func arrange(inputs [][]int) layout {
	a := arranger{inputs: inputs, heights: make([]int, len(inputs)), placed: make([]bool, len(inputs)), slots: len(inputs)}
	// A node stands just above its highest reader, which keeps edges short.
	top := 0
	for node := len(inputs) - 1; node >= 0; node-- {
		top = max(top, a.heights[node])
		for _, input := range inputs[node] {
			a.heights[input] = max(a.heights[input], a.heights[node]+1)
		}
	}
	a.Rows = make([][]int, top+1)
	for node, height := range a.heights {
		if height == 0 {
			a.place(node)
		}
	}
	return a.layout
}

type arranger struct {
	layout
	inputs  [][]int
	heights []int // above the bottom row
	placed  []bool
	slots   int
}

func (a *arranger) put(slot, height int) {
	row := &a.Rows[len(a.Rows)-1-height]
	*row = append(*row, slot)
}

// place fills the rows from the left, depth first, so that the edges of a tree never cross.
func (a *arranger) place(node int) {
	if a.placed[node] {
		return
	}
	a.placed[node] = true
	a.put(node, a.heights[node])
	for _, input := range a.inputs[node] {
		edge := []int{input}
		for height := a.heights[input] - 1; height > a.heights[node]; height-- {
			a.put(a.slots, height)
			edge = append(edge, a.slots)
			a.slots++
		}
		a.Edges = append(a.Edges, append(edge, node))
		a.place(input)
	}
}
