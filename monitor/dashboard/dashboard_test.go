package dashboard_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/blackhole"
	"github.com/freshet-sql/freshet/monitor/dashboard"
)

const (
	password = "hunter2"
	markup   = `</script><img src=x onerror="document.title=1">`
)

// shop returns an engine with a job whose watermark is held back, a view, a failed view, and markup and a password wherever they can go.
func shop(t *testing.T) *freshet.Engine {
	t.Helper()
	vault := connectors.Connector{Name: "vault", NewSink: func(table connectors.Table) (connectors.Sink, error) {
		table.Options.Lookup("key")
		return blackhole.Connector().NewSink(table)
	}}
	engine, err := freshet.Open(freshet.WithLogger(nil), freshet.WithConnectors(vault), freshet.Set("freshet.memory.engine-budget", "8 MB"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	require.NoError(t, engine.Exec(t.Context(), `
		CREATE TABLE orders (id INT, city STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
		CREATE TABLE payments (id INT, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
		CREATE TABLE `+"`"+markup+"`"+` (city STRING PRIMARY KEY NOT ENFORCED, n BIGINT);
		CREATE TABLE audit (city STRING) WITH ('connector' = 'vault', 'key' = 'hunter2');
		CREATE MATERIALIZED VIEW shares AS
			SELECT id, amount * 100 / total AS percent
			FROM payments, (SELECT SUM(amount) AS total FROM payments);
		CREATE MATERIALIZED VIEW broken AS SELECT CAST(city AS INT) AS n FROM orders /* hunter2 */`))
	submit := func(name, sql string, args ...any) {
		_, err := engine.Submit(t.Context(), name, sql, args...)
		require.NoError(t, err)
	}
	submit("revenue", `CREATE TABLE revenue WITH ('connector' = 'vault', 'key' = 'hunter2') AS
		SELECT city, SUM(amount) AS total
		FROM orders o JOIN payments p ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '1' HOUR
		GROUP BY city`, freshet.Set("parallelism.default", "2"))
	submit(markup, "EXECUTE STATEMENT SET BEGIN\nINSERT INTO `"+markup+"` SELECT city, COUNT(*) FROM orders WHERE city <> '"+markup+"' GROUP BY city;\n"+
		"INSERT INTO audit /*+ OPTIONS('key' = 'hunter2') */ SELECT city FROM orders WHERE city <> ?;\nEND", password)
	write(t, engine, `orders VALUES (1, 'hunter2', TIMESTAMP '2026-01-01 12:00:00'), (2, 'Oslo', TIMESTAMP '2026-01-01 12:10:00')`)
	return engine
}

func write(t *testing.T, engine *freshet.Engine, insert string) {
	t.Helper()
	if err := engine.Exec(t.Context(), "INSERT INTO "+insert); err != nil {
		t.Error(err) // not Fatal, since a server's goroutine calls this too
	}
	_ = engine.Flush(t.Context()) // it may report the broken view
}

func request(handler http.Handler, method, accept string) *httptest.ResponseRecorder {
	r, response := httptest.NewRequest(method, "/any/where", nil), httptest.NewRecorder()
	r.Header.Set("Accept", accept)
	handler.ServeHTTP(response, r)
	return response
}

func TestReportSaysWhoHoldsAWatermarkBack(t *testing.T) {
	engine := shop(t)
	report := func() string { return request(dashboard.New(engine), http.MethodGet, "application/json").Body.String() }
	const held = "The watermark of IntervalJoin is held back by "
	assert.Contains(t, report(), held+"Watermark payments (from Scan payments), which has no watermark yet.")
	write(t, engine, `payments VALUES (1, 30, TIMESTAMP '2026-01-01 12:04:30')`)
	assert.Contains(t, report(), held+"Watermark payments (from Scan payments), which is 5m30s behind.")
	write(t, engine, `payments VALUES (2, 10, TIMESTAMP '2026-01-01 12:10:00')`)
	assert.NotContains(t, report(), held)
}

func TestReportHoldsNoOptionParameterOrRow(t *testing.T) {
	var report string
	synctest.Test(t, func(t *testing.T) {
		handler := dashboard.New(shop(t))
		synctest.Wait()
		report = request(handler, http.MethodGet, "application/json").Body.String()
	})
	assert.NotContains(t, report, password)
	assert.Contains(t, report, "CREATE TABLE revenue WITH (...) AS")
	assert.Contains(t, report, "/*+ OPTIONS(...) */")
	assert.Contains(t, report, "It failed on a bad value.")
}

func TestPageIsReadOnlyAndSelfContained(t *testing.T) {
	handler := dashboard.New(shop(t))
	page := request(handler, http.MethodGet, "text/html,*/*")
	assert.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotContains(t, page.Header().Get("Content-Security-Policy"), "unsafe")
	assert.NotRegexp(t, `src=|href="[^d]|url\(|@import|innerHTML`, page.Body.String())
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodDelete} {
		assert.Equal(t, http.StatusMethodNotAllowed, request(handler, method, "").Code)
	}
}

func ExampleNew() {
	engine, err := freshet.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	mux := http.NewServeMux()
	mux.Handle("/admin/dataflows", dashboard.New(engine))

	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/admin/dataflows", nil))
	fmt.Println(response.Code, response.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}
