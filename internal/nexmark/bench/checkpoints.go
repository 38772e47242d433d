//go:build unix

package main

import (
	"context"
	"fmt"

	"github.com/freshet-sql/freshet/internal/nexmark"
)

const everySecond = `SET 'execution.checkpointing.dir' = '` + nexmark.Scratch + `/checkpoints';
SET 'execution.checkpointing.interval' = '1 s';
`

// compareCheckpoints keeps each side's best time. The sides take turns, and change their order
// in each round, so that a change in the machine's speed falls on both.
func (w *workload) compareCheckpoints(ctx context.Context, rounds int) (results, error) {
	freshet, err := w.command(ctx)
	if err != nil {
		return results{}, err
	}
	r := w.newResults(checkpoints)
	for _, query := range w.queries {
		var times [2][]timing
		for round := range rounds {
			for turn := range 2 {
				side := (round + turn) % 2
				t, err := w.time(freshet, []string{"", everySecond}[side]+query.Script("filesystem"))
				if err != nil {
					return results{}, fmt.Errorf("%s: %w", query.Name, err)
				}
				times[side] = append(times[side], t)
			}
		}
		p := pair{query.Name, fastest(times[0]), fastest(times[1])}
		w.progress.Printf("%s: %.2f s without, %.2f s with", p.Query, p.Baseline.Seconds, p.Subject.Seconds)
		r.Pairs = append(r.Pairs, p)
	}
	return r, nil
}
