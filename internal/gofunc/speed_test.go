package gofunc_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/gofunc"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// BenchmarkScalar compares a Go function with the built-in one that does the same.
func BenchmarkScalar(b *testing.B) {
	x, values := &expr.Column{DataType: types.Double}, vec.New(types.Double, 0)
	for i := range vec.BatchSize {
		values.Append(vec.FloatValue(float64(i)))
	}
	run := func(name string, call expr.Expr, err error) {
		require.NoError(b, err)
		b.Run(name, func(b *testing.B) {
			program, err := expr.Compile([]expr.Expr{call}, []*expr.Column{x}, &expr.Env{Lifetime: b.Context()})
			for b.ReportAllocs(); b.Loop() && err == nil; {
				_, err = program.Eval([]*vec.Vector{values}, vec.BatchSize)
			}
			require.NoError(b, err)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*vec.BatchSize), "ns/row")
		})
	}
	call, err := function.Call("SQRT", x)
	run("built-in", call, err)
	for name, fn := range map[string]any{"direct": math.Sqrt, "reflected": func(x float32) float64 { return math.Sqrt(float64(x)) }} {
		f, err := gofunc.NewScalar("root", fn, gofunc.Options{})
		require.NoError(b, err)
		call, err := f.Call([]expr.Expr{x})
		run(name, call, err)
	}
}
