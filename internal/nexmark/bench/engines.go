//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/freshet-sql/freshet/internal/nexmark"
)

const miniBatch = `SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '2 s';
SET 'table.exec.mini-batch.size' = '50000';
`

// compareEngines times Flink and then freshet, which starts only once the JVM has given up its cores and memory.
func (w *workload) compareEngines(ctx context.Context, input comparison, heapGB int) (results, error) {
	connector, build := "filesystem", w.command
	if input == fromMemory {
		connector, build = "preloaded", w.example
	}
	freshet, err := build(ctx)
	if err != nil {
		return results{}, err
	}
	flink, err := w.startFlink(ctx, heapGB)
	if err != nil {
		return results{}, err
	}
	var theirs []timing
	if _, err = w.timeEach("warming Flink up with", flink.run, w.queries[:1], connector); err == nil {
		theirs, err = w.timeEach("Flink", flink.run, w.queries, connector)
	}
	if err := errors.Join(err, flink.stop()); err != nil {
		return results{}, err
	}
	ours, err := w.timeEach("freshet", freshet, w.queries, connector)
	if err != nil {
		return results{}, err
	}
	r := w.newResults(input)
	r.Flink = flink.version
	for i, query := range w.queries {
		r.Pairs = append(r.Pairs, pair{query.Name, theirs[i], ours[i]})
	}
	return r, nil
}

// timeEach gives an updating query the better of its times with and without mini-batches.
func (w *workload) timeEach(label string, run engine, queries []nexmark.Query, connector string) (best []timing, _ error) {
	for _, query := range queries {
		scripts := []string{query.Script(connector)}
		if query.Updating {
			scripts = append(scripts, miniBatch+scripts[0])
		}
		var times []timing
		for _, script := range scripts {
			t, err := w.time(run, script)
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", label, query.Name, err)
			}
			times = append(times, t)
		}
		best = append(best, fastest(times))
		w.progress.Printf("%s %s: %.2f s", label, query.Name, fastest(times).Seconds)
	}
	return best, nil
}
