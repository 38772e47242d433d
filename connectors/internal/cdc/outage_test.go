//go:build integration

package cdc_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/mysqlcdc"
	"github.com/freshet-sql/freshet/connectors/postgrescdc"
)

// relay passes connections on to a server, and can drop them as a proxy would.
type relay struct {
	net.Listener
	mutex sync.Mutex
	conns []net.Conn
}

func newRelay(t *testing.T, server string) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r := &relay{Listener: listener}
	t.Cleanup(func() { _ = r.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for near, err := r.Accept(); err == nil; near, err = r.Accept() {
			if far, err := net.Dial("tcp", server); err == nil {
				r.mutex.Lock()
				r.conns = append(r.conns, near, far)
				r.mutex.Unlock()
				go pass(near, far)
				go pass(far, near)
			}
		}
	}()
	return r
}

func (r *relay) drop() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.conns = nil
}

func TestOutagesOfAQuietDatabaseAreNotTakenForOneLongOne(t *testing.T) {
	forEachShop(t, func(t *testing.T, s *shop) {
		const patience = 2 * time.Second
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		engine, err := freshet.Open(freshet.WithConnectors(mysqlcdc.Connector(), postgrescdc.Connector()), freshet.WithLogger(nil),
			freshet.Set("freshet.retry.timeout", "2 s"))
		require.NoError(t, err)
		defer func() { _ = engine.Close() }()
		proxy := newRelay(t, s.running.Address())
		heartbeat := map[string]string{"mysql": "heartbeat.interval", "postgresql": "heartbeat.interval.ms"}[s.name]
		require.NoError(t, engine.Exec(ctx, fmt.Sprintf(`CREATE TABLE orders (id INT) WITH (%s, 'table-name' = 'orders');
			CREATE MATERIALIZED VIEW ids AS SELECT id FROM orders /*+ OPTIONS('port' = '%d', '%s' = '200') */`,
			s.cdcOptions(), proxy.Addr().(*net.TCPAddr).Port, heartbeat)))
		view, err := freshet.OpenView[int](engine, "ids")
		require.NoError(t, err)
		require.NoError(t, view.Ready(ctx))
		ids, err := view.Subscribe(ctx, freshet.BlockWhenBehind)
		require.NoError(t, err)

		// The engine times retries by the machine's clock, so this time has to pass.
		for range 2 {
			time.Sleep(patience)
			proxy.drop()
		}
		_, err = s.Exec("INSERT INTO orders VALUES (7, 0, 0)")
		require.NoError(t, err)
		for change, err := range ids.Changes() {
			require.NoError(t, err)
			require.Equal(t, 7, change.Row)
			return
		}
		require.Fail(t, "the view has ended")
	})
}
