// Service keeps a game's leaderboard in a materialized view, and serves it live over server-sent events,
// along with the dataflow page. Its players are simulated. Ctrl-C shuts it down in good order.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/monitor/dashboard"
)

const schema = `
	CREATE TABLE plays (player STRING, points INT);

	CREATE MATERIALIZED VIEW totals AS
		SELECT player, COUNT(*) AS plays, SUM(CAST(points AS BIGINT)) AS points
		FROM plays GROUP BY player;

	CREATE MATERIALIZED VIEW leaders AS
		SELECT * FROM (
			SELECT ROW_NUMBER() OVER (ORDER BY points DESC, player) AS place, player, plays, points
			FROM totals)
		WHERE place <= 10`

type play struct {
	Player string
	Points int
}

func main() {
	port := flag.Int("port", 8080, "the port to listen on, on loopback; 0 picks a free one")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *port, os.Stdout)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// run serves until ctx ends.
func run(ctx context.Context, port int, out io.Writer) error {
	engine, err := freshet.Open(freshet.Set("freshet.memory.engine-budget", "64 MB"))
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	if err := engine.Exec(ctx, schema); err != nil {
		return err
	}
	plays, err := freshet.NewWriter[play](engine, "plays")
	if err != nil {
		return err
	}
	leaders, err := freshet.OpenView[leader](engine, "leaders")
	if err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", servePage)
	mux.Handle("GET /events", board{leaders})
	mux.Handle("/dataflows", dashboard.New(engine))
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "leaderboard: http://%[1]s/\ndataflows:   http://%[1]s/dataflows\n", listener.Addr())

	// Requests end with ctx, or the streams of events would keep the server from shutting down.
	ctx, stop := context.WithCancel(ctx)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	served := make(chan error, 1)
	go func() {
		defer stop()
		served <- server.Serve(listener)
	}()
	err = simulate(ctx, plays)
	stop()

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err = errors.Join(err, server.Shutdown(grace), engine.Shutdown(grace))
	if failure := <-served; !errors.Is(failure, http.ErrServerClosed) {
		return errors.Join(failure, err)
	}
	return err
}

// simulate plays until ctx ends.
func simulate(ctx context.Context, plays *freshet.Writer[play]) error {
	players := []string{"badger", "crane", "dingo", "egret", "ferret", "gecko", "heron", "ibis", "jackal", "koala", "lynx", "marten", "newt", "otter"}
	for turns := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-turns:
			// A play that has been made is written even if ctx ends just now.
			if err := plays.Insert(context.WithoutCancel(ctx), play{players[rand.N(len(players))], 1 + rand.N(100)}); err != nil {
				return err
			}
		}
	}
}
