//go:build unix

package main

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth = 720
	barsLeft   = 56
	barsTop    = 60
	longestBar = 590
	rowHeight  = 20
)

// chart returns an SVG picture with a bar for each query's ratio, and a line at the baseline's rate.
func (r results) chart() string {
	baseline := "Flink"
	if r.Comparison == checkpoints {
		baseline = "no checkpoints"
	}
	pixels := longestBar / max(1, min(slices.MaxFunc(r.Pairs, byRatio).ratio(), mostRatio))
	bottom := barsTop + rowHeight*len(r.Pairs)

	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">`, chartWidth, bottom+30)
	line(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	line(`<text x="16" y="24" font-size="13" font-weight="bold">%s</text>`, html.EscapeString(r.summary()))
	line(`<text x="16" y="44" fill="#555">Nexmark, %d events, %d cores, %s</text>`, r.Events, r.Cores, html.EscapeString(r.Platform))
	for i, p := range r.Pairs {
		top, length := barsTop+i*rowHeight, min(p.ratio(), mostRatio)*pixels
		line(`<text x="%d" y="%d" text-anchor="end">%s</text>`, barsLeft-8, top+12, html.EscapeString(p.Query))
		line(`<rect x="%d" y="%d" width="%.1f" height="%d" fill="#4a94c9"/>`, barsLeft, top, length, rowHeight-4)
		line(`<text x="%.1f" y="%d">%.3gx</text>`, barsLeft+length+6, top+12, p.ratio())
	}
	line(`<path d="M%.1f %dV%d" stroke="#222" stroke-dasharray="3"/>`, barsLeft+pixels, barsTop-4, bottom)
	line(`<text x="%.1f" y="%d" text-anchor="middle">%s</text>`, barsLeft+pixels, bottom+16, baseline)
	line(`</svg>`)
	return out.String()
}
