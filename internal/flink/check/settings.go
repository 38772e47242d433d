package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/settings"
)

const (
	modeKey      = "execution.runtime-mode"
	zoneKey      = "table.local-time-zone"
	miniBatchKey = "table.exec.mini-batch."
)

var offsetWithoutGMT = regexp.MustCompile(`^(UTC?)?[+-]`)

func (c *checker) checkSet(set *ast.Set) {
	if set.Option == nil {
		c.skipped()
		return
	}
	option := *set.Option
	c.settings[option.Key] = option
	switch key, at := option.Key, option.Pos; {
	case settings.CheckKey(key) != nil:
		c.warn(at, settings.CheckKey(key).Error(), "check its spelling, since Flink ignores a key that it does not know")
	case key == "freshet.batch-size": // results do not depend on it
	case strings.HasPrefix(key, "freshet."):
		c.warn(at, fmt.Sprintf("Flink ignores the setting '%s'", key), "remove it, if the job can do without")
	case key == zoneKey && offsetWithoutGMT.MatchString(option.Value):
		c.block(at, "Flink takes an offset as a time zone only after GMT", "write it as in 'GMT+08:00'")
	case (key == "execution.checkpointing.dir" || key == "state.checkpoints.dir") && !strings.Contains(option.Value, ":/"):
		c.block(at, "Flink needs a URL for its checkpoints", "name a place that every machine of the cluster can reach, such as file:///shared/state or s3://bucket/state")
	case key == "execution.state-recovery.path" || key == "execution.savepoint.path":
		c.warn(at, "Flink cannot start from a savepoint of freshet's", "remove the setting, unless Flink took that savepoint")
	case slices.Contains([]string{"execution.target", "execution.attached", "rest.address", "rest.port", "table.dml-sync"}, key):
		c.warn(at, fmt.Sprintf("freshet submit overrides the setting '%s'", key), "remove it, and use --flink and --wait")
	}
}

func (c *checker) reset(reset *ast.Reset) {
	if delete(c.settings, reset.Key); reset.Key == "" {
		clear(c.settings)
	}
}

func (c *checker) settingIs(key, value string) bool {
	return strings.EqualFold(strings.TrimSpace(c.settings[key].Value), value)
}

func (c *checker) isSet(key string) bool { return c.settings[key].Key != "" }

func (c *checker) batch() bool { return c.settingIs(modeKey, "batch") }

// planningSettings returns those that decide whether a statement can be planned. The others are for Flink to
// judge, which has no limit on parallelism, say.
func (c *checker) planningSettings() settings.Values {
	values := settings.Values{}
	for _, key := range []string{modeKey, zoneKey} {
		if c.isSet(key) {
			values[key] = c.settings[key].Value
		}
	}
	return values
}

// checkJob finds the settings that a streaming job lacks.
func (c *checker) checkJob(graph plan.Graph, tables *tables) {
	if c.batch() {
		return
	}
	aggregates := slices.ContainsFunc(graph, func(step *plan.Step) bool {
		aggregate, ok := step.Node.(*plan.Aggregate)
		return ok && aggregate.Closing == nil
	})
	if c.settingIs(miniBatchKey+"enabled", "true") && (!c.isSet(miniBatchKey+"allow-latency") || aggregates && !c.isSet(miniBatchKey+"size")) {
		c.block(c.settings[miniBatchKey+"enabled"].Pos, "Flink has no default latency or size for mini-batch",
			fmt.Sprintf("SET '%sallow-latency' = '100 ms' and '%[1]ssize' = '50000'", miniBatchKey))
	}
	if tables.endless && tables.commits != "" && !c.isSet(settings.IntervalKey) {
		c.warn(c.statement.Position(), fmt.Sprintf("Flink shows what an endless job writes to %s only at checkpoints", diag.Quote(tables.commits)),
			fmt.Sprintf("SET '%s', unless Flink's config.yaml does", settings.IntervalKey))
	}
}
