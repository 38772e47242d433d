package conformance

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/govalue"
	queue "github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/internal/view"
	"github.com/freshet-sql/freshet/sql"
	"github.com/freshet-sql/freshet/timeattr"
)

// FuzzScript runs any text over made-up tables. It may fail, but only with an error of a known class.
// Changing bytes seldom leaves a script well-formed, so the seed also changes whole tokens and brackets.
func FuzzScript(f *testing.F) {
	scripts := caseScripts(f)
	m := newMutator(scripts)
	for i, script := range scripts {
		f.Add(script, uint64(i))
	}
	f.Fuzz(func(t *testing.T, script string, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		script = m.mutate(script, random)
		require.NoError(t, unexpected(runSealed(script, anySettings(random))), script)
	})
}

func caseScripts(t testing.TB) (scripts []string) {
	paths, err := filepath.Glob("../../testdata/cases/*.cases")
	require.NoError(t, err)
	for _, path := range paths {
		if strings.Contains(path, "nexmark") { // their events take long to generate
			continue
		}
		for _, c := range loadSuite(t, path).cases {
			scripts = append(scripts, c.script)
		}
	}
	return scripts
}

func anySettings(random *rand.Rand) settings.Values {
	values := settings.Values{"freshet.memory.query-budget": "64 MB", "table.local-time-zone": "Europe/Oslo"}
	for _, setting := range [][2]string{
		{"parallelism.default", "3"}, {"freshet.batch-size", "2"}, {"table.exec.mini-batch.enabled", "true"},
		{"execution.runtime-mode", "batch"}, {"table.exec.state.ttl", "1 h"},
	} {
		if random.IntN(4) == 0 {
			values[setting[0]] = setting[1]
		}
	}
	return values
}

// unexpected returns an error that the engine should never give, whatever the SQL.
func unexpected(err error) error {
	if err == nil {
		return nil
	}
	cause := err
	if placed, ok := errors.AsType[*diag.Error](err); ok {
		cause = placed.Err // without the line, which may say anything
	}
	known := slices.ContainsFunc([]error{diag.ErrSyntax, diag.ErrInvalid, diag.ErrBadValue, diag.ErrLimit, view.ErrLoading, context.DeadlineExceeded},
		func(class error) bool { return errors.Is(err, class) })
	if known && !faultText.MatchString(cause.Error()) {
		return nil
	}
	return err
}

var faultText = regexp.MustCompile(`\ngoroutine \d+ \[|internal error[: ]|%!\w\(`)

// runSealed runs a script in an engine that reaches nothing outside, and returns its first error.
func runSealed(text string, values settings.Values) error {
	script, err := sql.Parse(&diag.Script{Text: text})
	if err != nil {
		return err
	}
	e, err := engine.New(engine.Config{
		Connectors: madeUpConnectors(), Settings: values, Clock: timeattr.SystemClock{}, Logger: slog.New(slog.DiscardHandler), Unfed: true,
	})
	if err != nil {
		return err
	}
	defer e.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, statement := range script.Statements {
		// Other settings can name a folder for checkpoints.
		if set, ok := statement.(*ast.Set); ok && set.Option != nil && !strings.HasPrefix(set.Option.Key, "table.") && set.Option.Key != "execution.runtime-mode" {
			continue
		}
		outcome, err := e.Execute(ctx, engine.Request{Statement: statement})
		switch {
		case err != nil:
		case outcome.Result != nil:
			err = decodeAll(outcome.Result)
		case outcome.Job != nil:
			err = outcome.Job.Wait(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func decodeAll(r *engine.Result) error {
	defer r.Close()
	decoder, err := govalue.NewDecoder[changelog.Row](r.Fields)
	for err == nil {
		batch, ended := r.Next()
		if errors.Is(ended, queue.ErrEnd) {
			return nil
		}
		if err = ended; err == nil {
			_, err = decoder.Decode(batch, nil)
		}
	}
	return err
}
