package gofunc

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/vec"
)

var (
	contextType = reflect.TypeFor[context.Context]()
	errorType   = reflect.TypeFor[error]()
)

// signature is a Go function or method, with the optional context and error set apart.
type signature struct {
	fn              reflect.Value
	params, results []reflect.Type
	// leading counts the receiver and the context, which come before params.
	leading                    int
	takesContext, returnsError bool
}

func functionSignature(fn any) (*signature, error) {
	value := reflect.ValueOf(fn)
	if value.Kind() != reflect.Func || value.IsNil() {
		return nil, fmt.Errorf("it must be a Go func that is not nil, but is a %T", fn)
	}
	return newSignature(value, 0), nil
}

// methodSignature returns nil if the type has no such method.
func methodSignature(receiver reflect.Type, name string) *signature {
	if method, found := receiver.MethodByName(name); found {
		return newSignature(method.Func, 1)
	}
	return nil
}

func newSignature(fn reflect.Value, receivers int) *signature {
	s := &signature{fn: fn, leading: receivers, params: slices.Collect(fn.Type().Ins())[receivers:], results: slices.Collect(fn.Type().Outs())}
	if s.takesContext = len(s.params) > 0 && s.params[0] == contextType; s.takesContext {
		s.params, s.leading = s.params[1:], receivers+1
	}
	if last := len(s.results) - 1; last >= 0 && s.results[last] == errorType {
		s.results, s.returnsError = s.results[:last], true
	}
	return s
}

// call takes the receiver, a place for the context, and the arguments.
func (s *signature) call(ctx reflect.Value, in []reflect.Value) ([]reflect.Value, error) {
	if s.takesContext {
		in[s.leading-1] = ctx
	}
	out := s.fn.Call(in)
	if s.returnsError {
		return out, asError(out[len(out)-1])
	}
	return out, nil
}

func asError(v reflect.Value) error {
	err, _ := reflect.TypeAssert[error](v)
	return err
}

// contextValue has the interface's own type, which saves each call a search of its methods.
func contextValue(ctx context.Context) reflect.Value { return reflect.ValueOf(&ctx).Elem() }

// binding is a signature with the conversions for arguments of certain types.
type binding struct {
	*signature
	goTypes []reflect.Type
	convert []govalue.Parameter
}

func (s *signature) bind(args []changelog.Type) (*binding, error) {
	b := &binding{signature: s, goTypes: s.params}
	if fixed := len(s.params) - 1; s.fn.Type().IsVariadic() {
		b.goTypes = slices.Concat(s.params[:fixed], slices.Repeat([]reflect.Type{s.params[fixed].Elem()}, max(len(args)-fixed, 0)))
	}
	if len(args) != len(b.goTypes) {
		return nil, fmt.Errorf("it takes (%s), but is given (%s)", s.spell(), spell(args))
	}
	for i, t := range args {
		parameter, err := govalue.NewParameter(b.goTypes[i], t)
		if err != nil {
			return nil, fmt.Errorf("it takes (%s), but is given (%s): %w", s.spell(), spell(args), err)
		}
		b.convert = append(b.convert, parameter)
	}
	return b, nil
}

func (s *signature) spell() string {
	if last := len(s.params) - 1; s.fn.Type().IsVariadic() {
		return strings.TrimPrefix(spell(s.params[:last])+", ..."+s.params[last].Elem().String(), ", ")
	}
	return spell(s.params)
}

func spell[T fmt.Stringer](all []T) string {
	words := make([]string, len(all))
	for i, each := range all {
		words[i] = each.String()
	}
	return strings.Join(words, ", ")
}

// caller makes the calls of one goroutine.
type caller struct {
	*binding
	ctx reflect.Value
	in  []reflect.Value
}

func (b *binding) newCaller(ctx context.Context) *caller {
	c := &caller{binding: b, ctx: contextValue(ctx), in: make([]reflect.Value, b.leading)}
	for _, t := range b.goTypes {
		c.in = append(c.in, reflect.New(t).Elem())
	}
	return c
}

// skips reports whether a row has a NULL that its parameter cannot hold.
func (b *binding) skips(args []*vec.Vector, row int) bool {
	for i, arg := range args {
		if arg.IsNull(row) && !b.convert[i].TakesNull {
			return true
		}
	}
	return false
}

// load converts the arguments of a row that is not skipped.
func (c *caller) load(args []*vec.Vector, row int) error {
	for i, arg := range args {
		to := c.in[c.leading+i]
		to.SetZero()
		// The function may keep a string, which would otherwise hold on to all those of its batch.
		if err := c.convert[i].Store(arg.Get(row).Clone(), to); err != nil {
			return diag.Errorf(diag.ErrBadValue, "argument %d: %w", i+1, err)
		}
	}
	return nil
}

// invoke calls the function with the arguments that were last loaded.
func (c *caller) invoke() ([]reflect.Value, error) { return c.call(c.ctx, c.in) }

// output is the SQL type of what a function gives, and the way to it.
type output struct {
	sqlType changelog.Type
	convert govalue.Result
}

func newOutput(goType reflect.Type, options Options) (o output, err error) {
	if options.Returns != nil {
		o.sqlType = *options.Returns
	} else if o.sqlType, err = govalue.TypeFor(goType); err != nil {
		return o, fmt.Errorf("its result needs a type from Returns: %w", err)
	}
	o.convert, err = govalue.NewResult(goType, changelog.Field{Type: o.sqlType})
	return o, err
}

func (o output) value(result reflect.Value) (vec.Value, error) {
	value, err := o.convert(result)
	if err != nil {
		return vec.Null, diag.Errorf(diag.ErrBadValue, "its result: %w", err)
	}
	return value, nil
}
