//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// comparison says what was timed beside what.
type comparison string

const (
	fromFiles   comparison = "files"
	fromMemory  comparison = "memory"
	checkpoints comparison = "checkpoints"
)

func (c comparison) known() bool { return c == fromFiles || c == fromMemory || c == checkpoints }

// mostRatio keeps a query that only passes rows on from carrying the mean.
const mostRatio = 50

// results are those of one run, as they are saved.
type results struct {
	Comparison comparison `json:"comparison"`
	Events     int        `json:"events"`
	Cores      int        `json:"cores"`
	Platform   string     `json:"platform"`
	// Flink is its version, if it took part.
	Flink string `json:"flink,omitempty"`
	Pairs []pair `json:"queries"`
}

type pair struct {
	Query    string `json:"query"`
	Baseline timing `json:"baseline"`
	Subject  timing `json:"subject"`
}

// timing is wall and CPU time, both in seconds.
type timing struct {
	Seconds float64 `json:"seconds"`
	CPU     float64 `json:"cpu"`
}

func (w *workload) newResults(c comparison) results {
	platform := fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return results{Comparison: c, Events: w.events, Cores: runtime.NumCPU(), Platform: platform}
}

func load(path string) (r results, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	untimed := func(p pair) bool { return p.Baseline.Seconds <= 0 || p.Subject.Seconds <= 0 }
	if !r.Comparison.known() || len(r.Pairs) == 0 || slices.ContainsFunc(r.Pairs, untimed) {
		return r, fmt.Errorf("%s: want a comparison, and queries with two times each", path)
	}
	return r, nil
}

// save writes the results and their chart in a folder.
func (r results) save(folder string) error {
	text, err := json.MarshalIndent(r, "", " ")
	if err := errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return err
	}
	path := filepath.Join(folder, "nexmark-"+string(r.Comparison))
	return errors.Join(os.WriteFile(path+".json", append(text, '\n'), 0o644), os.WriteFile(path+".svg", []byte(r.chart()), 0o644))
}

func fastest(times []timing) timing {
	return slices.MinFunc(times, func(a, b timing) int { return cmp.Compare(a.Seconds, b.Seconds) })
}

// ratio is the subject's rate over the baseline's.
func (p pair) ratio() float64 { return p.Baseline.Seconds / p.Subject.Seconds }

func byRatio(a, b pair) int { return cmp.Compare(a.ratio(), b.ratio()) }

func (r results) geometricMean() float64 {
	var sum float64
	for _, p := range r.Pairs {
		sum += math.Log(min(p.ratio(), mostRatio))
	}
	return math.Exp(sum / float64(len(r.Pairs)))
}

func (r results) summary() string {
	worst := slices.MinFunc(r.Pairs, byRatio)
	if r.Comparison == checkpoints {
		return fmt.Sprintf("Rate lost to a checkpoint every second: %.1f%% in geometric mean, and at most %.1f%% (%s)",
			100*(1-r.geometricMean()), 100*(1-worst.ratio()), worst.Query)
	}
	return fmt.Sprintf("Speed-up over Flink %s from %s: %.1fx in geometric mean, and at least %.1fx (%s)",
		r.Flink, r.Comparison, r.geometricMean(), worst.ratio(), worst.Query)
}

// table returns the results in Markdown.
func (r results) table() string {
	baseline, subject := "Flink", "freshet"
	if r.Comparison == checkpoints {
		baseline, subject = "Without", "With"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "| Query | %s, M events/s | %s, M events/s | Ratio | %[1]s, CPU s | %[2]s, CPU s |\n", baseline, subject)
	out.WriteString("| --- | ---: | ---: | ---: | ---: | ---: |\n")
	millions := float64(r.Events) / 1e6
	for _, p := range r.Pairs {
		fmt.Fprintf(&out, "| %s | %.2f | %.2f | %.2fx | %.2f | %.2f |\n",
			p.Query, millions/p.Baseline.Seconds, millions/p.Subject.Seconds, p.ratio(), p.Baseline.CPU, p.Subject.CPU)
	}
	return out.String() + "\n" + r.summary() + ".\n"
}
