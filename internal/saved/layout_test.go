package saved_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
)

func TestAGoAccumulatorWithOtherFieldsIsRefused(t *testing.T) {
	with := func(layout string) []*saved.Shape {
		return []*saved.Shape{{ID: "aggregate", Calls: []saved.Call{{Column: saved.Column{Origin: "MEAN(x)"}, Layout: layout}}}}
	}
	require.NoError(t, saved.Match(with("{sum int64}"), with("{sum int64}"), false))
	err := saved.Match(with("{sum int64}"), with("{sum float64}"), true)
	require.ErrorIs(t, err, diag.ErrIncompatible)
	require.ErrorContains(t, err, "accumulator of MEAN(x)")
}
