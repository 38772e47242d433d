package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
)

// maxWindowsPerRow bounds how many overlapping windows or slices one row can cost.
const maxWindowsPerRow = 100_000

// windowFunction returns the kind of a window function and the names of its lengths, in order.
func windowFunction(name string) (kind plan.WindowKind, lengths []string, ok bool) {
	switch name {
	case "TUMBLE":
		return plan.Tumble, []string{"SIZE", "OFFSET"}, true
	case "HOP":
		return plan.Hop, []string{"SLIDE", "SIZE", "OFFSET"}, true
	case "CUMULATE":
		return plan.Cumulate, []string{"STEP", "SIZE", "OFFSET"}, true
	case "SESSION":
		return plan.Session, []string{"GAP"}, true
	}
	return 0, nil, false
}

// tableFunction binds TUMBLE, HOP, CUMULATE or SESSION in a FROM clause.
func (b binder) tableFunction(call *ast.TableFunction) (Relation, error) {
	kind, lengths, ok := windowFunction(call.Name)
	if !ok {
		return Relation{}, b.unknownTableFunction(call)
	}
	args, err := arrange(call, append([]string{"DATA", "TIMECOL"}, lengths...))
	if err != nil {
		return Relation{}, err
	}
	data, descriptor := args[0], args[1]
	if data.Table == nil || len(descriptor.Descriptor) != 1 || data.PartitionBy != nil && kind != plan.Session {
		return Relation{}, call.Errorf("%s starts with a table and its time column, as in %[1]s(TABLE orders, DESCRIPTOR(ts), ...)", call.Name)
	}
	input, err := b.table(data.Table, nil)
	if err != nil {
		return input, err
	}
	c := b.clause(call.Name, &scope{columns: input.Columns})
	values := make([]ast.Expr, len(lengths))
	for i := range values {
		values[i] = args[2+i].Value
	}
	window, err := c.window(call.Pos, call.Name, &ast.Name{Pos: descriptor.Descriptor[0].Pos, Path: descriptor.Descriptor}, values)
	if err != nil {
		return input, err
	}
	keys, err := c.bindAll(data.PartitionBy)
	project := plan.Extend(input.Node)
	for _, key := range keys {
		window.PartitionBy = append(window.PartitionBy, project.Ensure(&b.IDs, "$key", key))
	}
	r := relationOf(&plan.AssignWindows{Input: project, Window: *window}, window.Bounds())
	kept := slices.DeleteFunc(input.qualified().Columns, func(old Column) bool {
		return slices.ContainsFunc(r.Columns, func(bound Column) bool { return bound.Name == old.Name })
	})
	return Relation{r.Node, slices.Concat(kept, r.Columns)}, err
}

// arrange puts the arguments of a call in the order of its parameters.
func arrange(call *ast.TableFunction, parameters []string) ([]ast.TableArg, error) {
	if len(call.Args) > len(parameters) {
		return nil, call.Errorf("%s takes at most %d arguments: %s", call.Name, len(parameters), strings.Join(parameters, ", "))
	}
	arranged := make([]ast.TableArg, len(parameters))
	for at, arg := range call.Args {
		if name := strings.ToUpper(arg.Name.Text); name != "" {
			if at = slices.Index(parameters, name); at < 0 {
				return nil, arg.Errorf("%s has no parameter %s%s", call.Name, name, diag.Suggest(name, parameters))
			}
		}
		if arranged[at].Script != nil {
			return nil, arg.Errorf("the %s of %s is given twice", parameters[at], call.Name)
		}
		arranged[at] = arg
	}
	return arranged, nil
}

// window binds the time column and the lengths of a window function. A length may be nil or left off.
func (c clause) window(at diag.Pos, name string, time ast.Expr, lengths []ast.Expr) (*plan.Window, error) {
	column, err := c.timeColumn(name, time)
	if err != nil {
		return nil, err
	}
	shape, err := c.windowShape(at, name, lengths)
	shape.Local = column.DataType.ID == changelog.TypeTimestampLTZ
	bound, last := types.Timestamp(3), changelog.Type{ID: column.DataType.ID, Precision: 3}
	return &plan.Window{
		WindowShape: shape, Pos: time.Position(), Time: column,
		Start: c.IDs.New("window_start", bound), End: c.IDs.New("window_end", bound), Last: c.IDs.New("window_time", last),
	}, err
}

func (c clause) timeColumn(user string, e ast.Expr) (*expr.Column, error) {
	bound, err := c.bind(e)
	if err != nil {
		return nil, err
	}
	column, ok := bound.(*expr.Column)
	if !ok {
		return nil, e.Position().Errorf("%s needs a column that is a time attribute, not an expression", user)
	}
	if !types.IsTimestamp(column.DataType) {
		return nil, plan.NotTimeAttribute(e.Position(), user, column)
	}
	return column, nil
}

func (b binder) windowShape(at diag.Pos, name string, written []ast.Expr) (shape plan.WindowShape, err error) {
	kind, parameters, _ := windowFunction(name)
	lengths := map[string]int64{}
	for i, parameter := range parameters {
		what := "the " + parameter + " of " + name
		if i >= len(written) || written[i] == nil {
			if parameter == "OFFSET" {
				continue
			}
			return shape, at.Errorf("%s is missing; it is an interval such as INTERVAL '10' MINUTE", what)
		}
		length, err := b.interval(what, written[i])
		if err == nil && (length%datetime.Millisecond != 0 || length <= 0 && parameter != "OFFSET") {
			err = written[i].Position().Errorf("%s must be a positive whole number of milliseconds", what)
		}
		if lengths[parameter] = length; err != nil {
			return shape, err
		}
	}
	shape = plan.WindowShape{Kind: kind, Size: lengths["SIZE"] + lengths["GAP"], Offset: lengths["OFFSET"]}
	switch shape.Step = cmp.Or(lengths["SLIDE"], lengths["STEP"], shape.Size); {
	case kind == plan.Cumulate && shape.Size%shape.Step != 0:
		return shape, at.Errorf("the SIZE of CUMULATE must be a multiple of its STEP")
	case shape.Size/shape.Step > maxWindowsPerRow:
		return shape, at.Wrap(diag.Errorf(diag.ErrLimit, "%s would put each row in more than %d windows", name, maxWindowsPerRow))
	}
	return shape, nil
}

// groupWindow binds a window function in a GROUP BY.
func (g *grouping) groupWindow(call *ast.Call) (err error) {
	if g.window != nil {
		return call.Errorf("GROUP BY can hold only one window")
	}
	g.window, err = g.olderWindow(call, call.Name)
	return err
}

func (g *grouping) olderWindow(call *ast.Call, name string) (*plan.Window, error) {
	_, lengths, _ := windowFunction(name)
	if len(call.Args) == 0 || len(call.Args) > 1+len(lengths) {
		return nil, call.Errorf("%s takes a time column and then: %s", call.Name, strings.Join(lengths, ", "))
	}
	return g.clause.window(call.Pos, name, call.Args[0], call.Args[1:])
}

// windowProperty splits a name such as HOP_END into its window function and a position in [plan.Window.Bounds].
func windowProperty(name string) (function string, bound int, ok bool) {
	function, property, _ := strings.Cut(name, "_")
	bound = slices.Index([]string{"START", "END", "ROWTIME", "PROCTIME"}, property)
	_, _, isWindow := windowFunction(function)
	return function, min(bound, 2), bound >= 0 && isWindow
}

func (c clause) groupWindowProperty(call *ast.Call) (expr.Expr, error) {
	name, bound, _ := windowProperty(call.Name)
	if g := c.grouping; g != nil && g.window != nil {
		window, err := g.olderWindow(call, name)
		if err != nil {
			return nil, err
		}
		if window.WindowShape == g.window.WindowShape && window.Time == g.window.Time {
			return g.window.Bounds()[bound], nil
		}
	}
	return nil, call.Errorf("%s needs %s with the same arguments in GROUP BY", call.Name, name)
}
