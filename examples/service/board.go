package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"

	"github.com/freshet-sql/freshet"
)

//go:embed board.html
var page string

func servePage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, page)
}

type leader struct {
	Place  int64  `json:"place"`
	Player string `json:"player"`
	Plays  int64  `json:"plays"`
	Points int64  `json:"points"`
}

// board sends the whole leaderboard as an event, each time that it changes.
type board struct{ leaders *freshet.View[leader] }

func (b board) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A slow client gets net changes, so it holds up neither the view nor other clients.
	changes, err := b.leaders.Subscribe(r.Context())
	if err != nil {
		http.Error(w, "the leaderboard is not available", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	if err := b.stream(w, changes); err != nil && r.Context().Err() == nil {
		log.Print(err)
	}
}

func (b board) stream(w http.ResponseWriter, changes *freshet.Result[leader]) error {
	var shown []leader
	for _, err := range changes.Changes() {
		if err != nil {
			return err
		}
		// One overtaking is several changes. A scan gives the board of one moment, never with a player in two places.
		now, err := b.read()
		if err != nil {
			return err
		}
		if slices.Equal(now, shown) {
			continue
		}
		if err := sendEvent(w, now); err != nil {
			return err
		}
		shown = now
	}
	return nil
}

func (b board) read() (leaders []leader, err error) {
	for row, err := range b.leaders.Scan(freshet.Range{}) {
		if err != nil {
			return nil, err
		}
		leaders = append(leaders, row)
	}
	return leaders, nil
}

func sendEvent(w http.ResponseWriter, leaders []leader) error {
	data, err := json.Marshal(leaders)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
