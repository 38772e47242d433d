package connectortest

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASoundConnectorPassesEveryCheck(t *testing.T) {
	for _, c := range checks() {
		assert.NoError(t, flawed("", true).try(t, c), c.name)
	}
}

func TestEveryCheckCatchesItsFlaws(t *testing.T) {
	untried := checks()
	for _, c := range []struct{ flaw, check, says string }{
		{"overlooks an option", "Options", `unknown option "room"`},
		{"accepts any option", "Options", "an option that it cannot know"},
		{"panics without options", "Options", "causes a panic"},
		{"gives undeclared kinds", "Scan", "though it declares the mode [I]"},
		{"changes what it has emitted", "Scan", "changed after it had been emitted"},
		{"never catches up", "Scan", "has not called CaughtUp"},
		{"gives every column", "Projection", "were asked for"},
		{"filters without regard to case", "Filters", `name <> ["ann"]: got 56 rows and want 71`},
		{"hangs when cancelled", "Cancellation", "has not returned"},
		{"resumes late", "Resuming", "is missing"},
		{"resumes early", "Resuming", "is one too many"},
		{"finds one row for a key", "Lookups", "looking up by name"},
		{"does not flush at the end", "Writing", "is missing"},
		{"ignores deletes", "Updates", "is one too many"},
		{"shows what is only prepared", "TwoPhase", "before Publish"},
		{"publishes twice", "TwoPhase", "after Publish was called again"},
		{"forgets what is pending", "TwoPhase", "is missing"},
		{"shows what was not prepared", "TwoPhase", "is one too many"},
	} {
		named := func(each check) bool { return each.name == c.check }
		untried = slices.DeleteFunc(untried, named)
		t.Run(c.flaw, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				err := flawed(c.flaw, c.check == "Updates").try(t, checks()[slices.IndexFunc(checks(), named)])
				require.ErrorContains(t, err, c.says)
				_, skipped := errors.AsType[inapplicable](err)
				assert.False(t, skipped)
			})
		})
	}
	assert.Empty(t, untried)
}
