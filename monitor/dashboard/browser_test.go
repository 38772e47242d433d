//go:build integration

package dashboard_test

import (
	"context"
	"flag"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/monitor/dashboard"
)

var screenshot = flag.String("screenshot", "", "a PNG file to save a picture of the page in")

// render opens a page in Chromium, lets a few seconds of its timers pass, and returns its body without the script.
func render(t *testing.T, url string, flags ...string) string {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	require.NoError(t, err, "this test needs Chromium")
	flags = append(flags,
		"--headless", "--disable-gpu", "--no-first-run", "--user-data-dir="+t.TempDir(),
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--enable-logging=stderr", "--window-size=1500,1900", "--virtual-time-budget=3500", "--dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var page, log strings.Builder
	command := exec.CommandContext(ctx, chromium, append(flags, url)...)
	command.Stdout, command.Stderr, command.WaitDelay = &page, &log, 10*time.Second
	require.NoError(t, command.Run(), &log)
	assert.NotContains(t, log.String(), ":CONSOLE", "a script has failed, or the page has broken its own policy")
	_, body, _ := strings.Cut(page.String(), "<body")
	body, _, _ = strings.Cut(body, "<script>")
	return body
}

func textOf(body string) string {
	return html.UnescapeString(regexp.MustCompile(`(<[^>]*>|\s)+`).ReplaceAllString(body, " "))
}

func TestBrowserDrawsLiveDataflows(t *testing.T) {
	engine := shop(t)
	page := http.StripPrefix("/admin", dashboard.New(engine))
	var polls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// What happens after the first poll shows only if the page keeps itself up to date.
		if r.Header.Get("Accept") == "application/json" && polls.Add(1) == 2 {
			write(t, engine, `payments VALUES (1, 30, TIMESTAMP '2026-01-01 12:04:30')`)
			assert.NoError(t, engine.Exec(t.Context(), `CREATE MATERIALIZED VIEW latecomer AS SELECT id FROM orders`))
		}
		page.ServeHTTP(w, r)
	}))
	defer server.Close()
	var flags []string
	if *screenshot != "" {
		flags = append(flags, "--screenshot="+*screenshot)
	}
	body := render(t, server.URL+"/admin/flows", flags...)

	text := textOf(body)
	for _, want := range []string{
		"5 dataflows", "of 8 MiB live", "view latecomer running", "view broken failed",
		"IntervalJoin ×2 append in → out 3 → 1", "Aggregate ×2 upsert in → out 1 → 1", "Join retract",
		"watermark 2026-01-01 12:04:30.000", "held back by Watermark payments (from Scan payments), which is 5m30s behind.",
		"job " + markup, "Sink " + markup, "city <> '" + markup + "'",
	} {
		assert.Contains(t, text, want)
	}
	assert.NotContains(t, regexp.MustCompile(`title="[^"]*"`).ReplaceAllString(body, ""), "<img")
	assert.NotContains(t, body, password)

	operators, edges := 0, 0
	for _, flow := range engine.Status().Dataflows {
		for _, operator := range flow.Operators {
			operators, edges = operators+1, edges+len(operator.Inputs)
		}
	}
	assert.Equal(t, operators, strings.Count(body, "<article"))
	assert.Len(t, regexp.MustCompile(`class="line" d="M[-\d. CV]+"`).FindAllString(body, -1), edges)
	assert.Equal(t, 1, strings.Count(body, `<article class="holding"`))
}

func TestBrowserSaysWhenFiguresAreStale(t *testing.T) {
	page := dashboard.New(shop(t))
	var polls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == "application/json" && polls.Add(1) > 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		page.ServeHTTP(w, r)
	}))
	defer server.Close()
	text := textOf(render(t, server.URL))
	assert.Contains(t, text, "not live: status 503")
	assert.Contains(t, text, "job revenue")
}
