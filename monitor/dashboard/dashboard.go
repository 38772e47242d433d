// Package dashboard serves a page that draws the running dataflows of a freshet engine, with their live figures.
package dashboard

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/freshet-sql/freshet"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// New returns the handler of the page. It ignores the request's path, so it can be mounted anywhere.
//
// The page changes nothing, and loads nothing from elsewhere. It shows names and SQL text, but no
// rows, table options, parameter values or error messages. Who may see it is for the host to check.
func New(engine *freshet.Engine) http.Handler {
	// A browser hashes an inline element after it has changed the line ends to this form.
	style, script := strings.ReplaceAll(style, "\r\n", "\n"), strings.ReplaceAll(script, "\r\n", "\n")
	return &handler{
		engine: engine,
		page:   strings.NewReplacer("<style></style>", "<style>"+style+"</style>", "<script></script>", "<script>"+script+"</script>").Replace(markup),
		policy: "default-src 'none'; connect-src 'self'; img-src data:; style-src " + hashSource(style) + "; script-src " + hashSource(script) +
			"; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; require-trusted-types-for 'script'",
	}
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

type handler struct {
	engine       *freshet.Engine
	page, policy string
}

// ServeHTTP gives the page and its figures at one address, so that the page need not know where it is mounted.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "this page is read-only", http.StatusMethodNotAllowed)
		return
	}
	header.Set("Content-Security-Policy", h.policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	header.Add("Vary", "Accept")
	// A write fails only if the client has gone.
	if r.Header.Get("Accept") == "application/json" {
		header.Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(describe(h.engine.Status()))
		return
	}
	header.Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, h.page)
}
