package screen

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/units"
)

// ProgressDelay is how long a job runs before its progress is worth showing.
const ProgressDelay = time.Second

// rateSpan is about how far back the rate looks.
const rateSpan = 3 * time.Second

// Progress words how far a job has come.
type Progress struct {
	stats   func() []dataflow.Stats
	began   time.Time
	samples []sample
}

type sample struct {
	at   time.Time
	rows int64
}

// NewProgress starts the clock.
func NewProgress(stats func() []dataflow.Stats) *Progress {
	now := time.Now()
	return &Progress{stats: stats, began: now, samples: []sample{{at: now}}}
}

// Footer is a single line, for [Terminal.Animate].
func (p *Progress) Footer(int) []string {
	var read, bytes int64
	watermark := dataflow.AfterAll
	for _, stage := range p.stats() {
		if bytes += stage.StateBytes; len(stage.Inputs) == 0 {
			read += stage.RowsOut
		}
		if stage.Watermark != dataflow.BeforeAll && !stage.Idle {
			watermark = min(watermark, stage.Watermark)
		}
	}
	now := time.Now()
	for len(p.samples) > 1 && now.Sub(p.samples[1].at) >= rateSpan {
		p.samples = p.samples[1:]
	}
	p.samples = append(p.samples, sample{now, read})
	rate := float64(max(read-p.samples[0].rows, 0)) / max(now.Sub(p.samples[0].at), time.Millisecond).Seconds()
	parts := []string{now.Sub(p.began).Truncate(time.Second).String(), grouped(read) + " rows read", grouped(int64(rate+0.5)) + "/s"}
	if watermark != dataflow.AfterAll {
		parts = append(parts, "watermark "+time.UnixMicro(watermark).UTC().Format(time.DateTime))
	}
	if bytes > 0 {
		parts = append(parts, "state "+units.Bytes(bytes))
	}
	return []string{strings.Join(parts, " | ")}
}

func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
