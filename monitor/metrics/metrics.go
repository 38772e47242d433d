// Package metrics offers the figures of a freshet engine to Prometheus.
package metrics

import (
	"strconv"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/freshet-sql/freshet"
)

// NewCollector returns a collector that reads [freshet.Engine.Status] at each scrape, and does nothing in between.
// To register those of several engines, tell them apart with [prometheus.WrapRegistererWith].
func NewCollector(engine *freshet.Engine) prometheus.Collector {
	c := &collector{engine: engine}
	declare := func(kind prometheus.ValueType, name, help string, labels ...string) family {
		desc := prometheus.NewDesc("freshet_"+name, help, labels, nil)
		c.all = append(c.all, desc)
		return family{desc, kind}
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	// Prometheus itself sets the label "job".
	flow, operator := []string{"kind", "name"}, []string{"kind", "name", "operator"}

	c.memory = declare(gauge, "memory_bytes", "Memory that the engine's state and tables hold.")
	c.budget = declare(gauge, "memory_budget_bytes", "The engine's memory budget, if it has one.")
	c.tableBytes = declare(gauge, "table_bytes", "Memory that the kept rows of a table without a connector hold.", "table")
	c.running = declare(gauge, "dataflow_running", "1 while a query, job or view runs, and 0 for a view that has ended or failed.", flow...)
	c.failed = declare(gauge, "dataflow_failed", "1 for a view that has failed, and otherwise 0.", flow...)
	c.flowBudget = declare(gauge, "dataflow_memory_budget_bytes", "The memory budget of a query, job or view, if it has one.", flow...)
	c.rowsIn = declare(counter, "operator_rows_in_total", "Changes that an operator has taken.", operator...)
	c.rowsOut = declare(counter, "operator_rows_out_total", "Changes that an operator has emitted.", operator...)
	c.stateRows = declare(gauge, "operator_state_rows", "Rows and keys that an operator holds.", operator...)
	c.stateBytes = declare(gauge, "operator_state_bytes", "Memory that an operator's state holds.", operator...)
	c.blocked = declare(counter, "operator_blocked_seconds_total", "Time that an operator has waited for the next to make room.", operator...)
	c.late = declare(counter, "operator_late_rows_total", "Rows that an operator has left out because they were late.", operator...)
	c.dropped = declare(counter, "operator_dropped_rows_total", "Rows that an operator has left out, by reason.", append(operator, "reason")...)
	c.watermark = declare(gauge, "operator_watermark_timestamp_seconds", "An operator's watermark, once it has one.", operator...)
	c.heldBack = declare(gauge, "operator_watermark_held_back", "1 for the input that holds an operator's watermark back.", append(operator, "input")...)
	return c
}

type collector struct {
	engine *freshet.Engine
	all    []*prometheus.Desc

	memory, budget, tableBytes                  family
	running, failed, flowBudget                 family
	rowsIn, rowsOut, stateRows, stateBytes      family
	blocked, late, dropped, watermark, heldBack family
}

type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

// scrape takes the samples of one collection.
type scrape chan<- prometheus.Metric

func (s scrape) add(f family, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(f.desc, err)
	}
	s <- metric
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.all {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	status, s := c.engine.Status(), scrape(out)
	s.add(c.memory, float64(status.MemoryBytes))
	if status.MemoryBudget > 0 {
		s.add(c.budget, float64(status.MemoryBudget))
	}
	for table, bytes := range status.TableBytes {
		s.add(c.tableBytes, float64(bytes), table)
	}
	for _, flow := range status.Dataflows {
		kind, name := string(flow.Kind), validLabel(flow.Name)
		s.add(c.running, bit(flow.Running), kind, name)
		s.add(c.failed, bit(flow.Err != nil), kind, name)
		if flow.MemoryBudget > 0 {
			s.add(c.flowBudget, float64(flow.MemoryBudget), kind, name)
		}
		for _, operator := range flow.Operators {
			c.collectOperator(s, operator, kind, name)
		}
	}
}

func (c *collector) collectOperator(s scrape, operator freshet.OperatorStatus, kind, name string) {
	add := func(f family, value float64, more ...string) {
		s.add(f, value, append([]string{kind, name, operator.Name}, more...)...)
	}
	add(c.rowsIn, float64(operator.RowsIn))
	add(c.rowsOut, float64(operator.RowsOut))
	add(c.stateRows, float64(operator.StateRows))
	add(c.stateBytes, float64(operator.StateBytes))
	add(c.blocked, operator.Blocked.Seconds())
	// This one is there from the start, so that increase() sees the first late row.
	add(c.late, float64(operator.Dropped[freshet.DropLate]))
	for reason, count := range operator.Dropped {
		add(c.dropped, float64(count), reason.String())
	}
	if !operator.Watermark.IsZero() {
		add(c.watermark, float64(operator.Watermark.UnixMicro())/1e6)
	}
	if operator.HeldBackBy != "" {
		add(c.heldBack, 1, operator.HeldBackBy)
	}
}

// validLabel escapes a name that is not UTF-8, which would fail the host's whole scrape.
func validLabel(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strconv.Quote(name)
}

func bit(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
