package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestServesALiveBoardAndShutsDown(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := run(ctx, 0, out)
		out.CloseWithError(err)
		ended <- err
	}()
	var home, dataflows string
	_, err := fmt.Fscanf(bufio.NewReader(printed), "leaderboard: %s\ndataflows: %s\n", &home, &dataflows)
	require.NoError(t, err)
	require.True(t, strings.HasPrefix(home, "http://127.0.0.1:"), home)

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for url, want := range map[string]string{home: "<title>Leaderboard", dataflows: "<title>freshet dataflows"} {
		response, err := client.Get(url)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, cmp.Or(err, response.Body.Close()))
		assert.Contains(t, string(body), want)
	}

	events, err := client.Get(home + "events")
	require.NoError(t, err)
	defer func() { _ = events.Body.Close() }()
	assert.Equal(t, "text/event-stream", events.Header.Get("Content-Type"))
	lines := bufio.NewScanner(events.Body)
	var before []leader
	for range 8 {
		require.True(t, lines.Scan(), lines.Err())
		data, isEvent := strings.CutPrefix(lines.Text(), "data: ")
		require.True(t, isEvent && lines.Scan() && lines.Text() == "", data)
		var leaders []leader
		require.NoError(t, json.Unmarshal([]byte(data), &leaders))
		assert.NotEqual(t, before, leaders)
		checkBoard(t, leaders)
		before = leaders
	}

	interrupt()
	require.NoError(t, <-ended, "an open stream must not hold the shutdown up")
}

func checkBoard(t *testing.T, leaders []leader) {
	t.Helper()
	assert.True(t, slices.IsSortedFunc(leaders, func(a, b leader) int { return cmp.Compare(b.Points, a.Points) }), leaders)
	players := map[string]bool{}
	for i, row := range leaders {
		assert.EqualValues(t, i+1, row.Place)
		players[row.Player] = true
	}
	assert.Len(t, players, len(leaders))
}
