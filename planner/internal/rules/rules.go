// Package rules rewrites a bound plan into one that can run.
package rules

import (
	"cmp"
	"slices"

	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/planner/internal/infer"
)

// A rule returns a better form of a node whose inputs need no more rewriting, or nil if it does not apply.
type rule struct {
	name  string
	apply func(*Context, plan.Node) plan.Node
}

// phases lists every rule. The rules of a phase are applied from the leaves up until none applies,
// and where several could, the first listed does.
func phases() [][]rule {
	return [][]rule{
		{
			{"expireRows", on(expireRows)},
			{"decorrelate", on(decorrelate)},
		},
		{
			{"keepInstants", keepInstants},
			{"foldConstants", foldConstants},
			{"dropInnerSort", on(dropInnerSort)},
			{"mergeProjects", on(mergeProjects)},
			{"projectValues", on(projectValues)},
			{"mergeFilters", on(mergeFilters)},
			{"recognizeTopN", on(recognizeTopN)},
			{"markToSemiJoin", on(markToSemiJoin)},
			{"simplifyOuterJoin", on(simplifyOuterJoin)},
			{"pushFilterBelowProject", on(pushFilterBelowProject)},
			{"pushFilterIntoJoin", on(pushFilterIntoJoin)},
			{"pushFilterIntoUnion", on(pushFilterIntoUnion)},
			{"pushFilterBelowKeys", on(pushFilterBelowKeys)},
			{"pushJoinCondition", on(pushJoinCondition)},
			{"sliceWindows", on(sliceWindows)},
		},
		{
			{"resolveWindowTime", resolveWindowTime},
			{"resolveMatchTime", on(resolveMatchTime)},
			{"resolveProcess", on(resolveProcess)},
			{"checkCurrentWatermark", checkCurrentWatermark},
			{"closeWindowAggregate", on(closeWindowAggregate)},
			{"dropAggregateByKey", on(dropAggregateByKey)},
			{"closeWindowRank", on(closeWindowRank)},
			{"rankByTime", on(rankByTime)},
			{"overByTime", on(overByTime)},
			{"chooseSort", on(chooseSort)},
			{"lookUpTable", on(lookUpTable)},
			{"resolveTemporalJoin", on(resolveTemporalJoin)},
			{"recognizeIntervalJoin", on(recognizeIntervalJoin)},
			{"extractJoinKeys", on(extractJoinKeys)},
			{"closeWindowJoin", on(closeWindowJoin)},
			{"liftVolatileCondition", on(liftVolatileCondition)},
		},
		{
			{"pruneColumns", on(pruneColumns)},
		},
		{
			{"refuseLookupOnlyScan", on(refuseLookupOnlyScan)},
			{"requireMethods", requireMethods},
			{"distinctPartners", on(distinctPartners)},
			{"followMonotonic", on(followMonotonic)},
			{"rememberVolatile", rememberVolatile},
			{"mergeProjects", on(mergeProjects)},
		},
		{
			{"fitSink", on(fitSink)},
		},
	}
}

// Names lists every rule. A checkpoint records them, and its query is planned again with those alone. So a rule keeps
// its name and its effect on stateful operators for good, and one that is new must be one that a plan can do without.
func Names() (names []string) {
	for _, r := range slices.Concat(phases()...) {
		names = append(names, r.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// on adapts a rule for one type of node.
func on[N plan.Node](apply func(*Context, N) plan.Node) func(*Context, plan.Node) plan.Node {
	return func(c *Context, n plan.Node) plan.Node {
		if typed, ok := n.(N); ok {
			return apply(c, typed)
		}
		return nil
	}
}

// Context is what rules work with.
type Context struct {
	infer.Cache
	IDs    *plan.IDs
	Env    *catalog.Env
	Effort plan.Effort
	// Fired, if not nil, is told the name of each rule that applies.
	Fired func(rule string)

	settled map[plan.Node]bool // in the current phase
	err     error
}

// Apply rewrites the plan of one statement.
func (c *Context) Apply(sink *plan.Sink) (*plan.Sink, error) {
	var n plan.Node = sink
	for _, phase := range phases() {
		c.settled = map[plan.Node]bool{}
		if n = c.rewrite(n, phase); c.err != nil {
			return nil, c.err
		}
	}
	plan.Any(n, func(n plan.Node) bool { return c.overspent(c.Effort.Build(n)) })
	return n.(*plan.Sink), c.err
}

func (c *Context) rewrite(n plan.Node, phase []rule) plan.Node {
	for !c.settled[n] && c.err == nil {
		n = plan.MapInputs(n, func(input plan.Node) plan.Node { return c.rewrite(input, phase) })
		if better := c.applyFirst(n, phase); better != nil {
			n = better
		} else {
			c.settled[n] = true
		}
	}
	return n
}

func (c *Context) applyFirst(n plan.Node, phase []rule) plan.Node {
	if c.err != nil || c.overspent(c.Effort.Rewrite(n)) {
		return nil
	}
	for _, r := range phase {
		if c.err != nil {
			break
		}
		if c.Env.Rules != nil && !slices.Contains(c.Env.Rules, r.name) {
			continue
		}
		if better := r.apply(c, n); better != nil {
			if c.Fired != nil {
				c.Fired(r.name)
			}
			return better
		}
	}
	return nil
}

// final marks a node that a rule has made as needing no more rewriting in this phase.
func (c *Context) final(n plan.Node) plan.Node {
	c.settled[n] = true
	return n
}

// overspent ends planning if spending effort has given an error, and reports whether it has.
func (c *Context) overspent(err error) bool {
	c.err = cmp.Or(c.err, err)
	return err != nil
}

// refuse ends planning with an error.
func (c *Context) refuse(err error) plan.Node {
	c.err = err
	return nil
}
