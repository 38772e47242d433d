package nexmark

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed queries
var files embed.FS

// Scratch is the folder, beside the events, under which a query writes any files.
const Scratch = "scratch"

// Query is one of the benchmark's jobs, in SQL that both freshet and Flink run.
type Query struct {
	Name string
	// Updating is set if the result has updates, so that mini-batches may help.
	Updating bool

	tables, job string
}

// Queries returns q0 to q22, without q6, which Flink cannot run.
func Queries() ([]Query, error) {
	tables, err := files.ReadFile("queries/tables.sql")
	if err != nil {
		return nil, err
	}
	var queries []Query
	for number := range 23 {
		if number == 6 {
			continue
		}
		name := fmt.Sprintf("q%d", number)
		job, err := files.ReadFile("queries/" + name + ".sql")
		if err != nil {
			return nil, err
		}
		updating := slices.Contains([]int{4, 9, 15, 16, 17, 18, 19}, number)
		queries = append(queries, Query{name, updating, string(tables), string(job)})
	}
	return queries, nil
}

// Script returns the tables and the INSERT, to be run in the folder given to [Write]. The named connector reads the events.
func (q Query) Script(connector string) string {
	return strings.ReplaceAll(q.tables, "'filesystem'", "'"+connector+"'") + q.job
}
