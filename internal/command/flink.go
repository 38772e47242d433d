package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/flink/check"
	"github.com/freshet-sql/freshet/internal/flink/cluster"
	"github.com/freshet-sql/freshet/sql"
)

func parseCheck(args []string) (action, error) {
	flags := newFlags()
	flink := flags.Bool("flink", false, "")
	files, err := parseFlags(flags, args)
	if err == nil && (!*flink || len(files) != 1) {
		err = errors.New("check takes --flink and exactly one script")
	}
	return func(ctx context.Context, r *runner) error {
		script, flink, err := r.checkForFlink(ctx, files[0], false, r.stdout)
		if err != nil {
			return err
		}
		if flink == nil {
			r.noteOnce("FLINK_HOME is not set, so Flink's own planner was not asked, and may refuse more")
			return nil
		}
		launcher, err := flink.Start(ctx)
		if err != nil {
			return err
		}
		defer launcher.Close()
		return launcher.Plan(ctx, script)
	}, err
}

func parseSubmit(args []string) (action, error) {
	flags := newFlags()
	address, wait := flags.String("flink", "", ""), flags.Bool("wait", false, "")
	files, err := parseFlags(flags, args)
	if err != nil {
		return nil, err
	}
	if *address == "" || len(files) != 1 {
		return nil, errors.New("submit takes --flink HOST:PORT and exactly one script")
	}
	to, err := cluster.At(*address)
	return func(ctx context.Context, r *runner) error { return r.submit(ctx, files[0], to, *wait) }, err
}

// checkForFlink reads a script and prints its findings, and fails if one blocks. The installation is nil without FLINK_HOME.
func (r *runner) checkForFlink(ctx context.Context, path string, remote bool, out io.Writer) (*ast.Script, *cluster.Installation, error) {
	text, err := r.readScript(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	script, err := sql.Parse(diag.NewScript(text))
	if err != nil {
		return nil, nil, err
	}
	config := check.Config{Connectors: allConnectors(), Remote: remote}
	flink, err := cluster.Find(os.Getenv("FLINK_HOME"))
	if err == nil {
		config.Factories, err = flink.Factories()
	}
	if err != nil && !errors.Is(err, cluster.ErrNoHome) {
		return nil, nil, err
	}
	findings, err := check.Script(ctx, script, config)
	for _, finding := range findings {
		_, _ = fmt.Fprintln(out, finding)
	}
	if slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Blocks }) {
		err = errors.New("the script is not ready for Flink")
	}
	return script, flink, err
}

// submit checks all that it can before the first job starts, the quickest first.
func (r *runner) submit(ctx context.Context, path string, to *cluster.Cluster, wait bool) error {
	script, flink, err := r.checkForFlink(ctx, path, to.Remote(), r.stderr)
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(script.Statements, ast.Writes):
		return errors.New("the script has no INSERT, so there is no job to submit")
	case flink == nil:
		return cluster.ErrNoHome
	}
	slots, err := to.Greet(ctx, flink)
	if err != nil {
		return err
	}
	if slots == 0 {
		r.noteOnce("the cluster has no task slots yet, and a job cannot start without them")
	}
	launcher, err := flink.Start(ctx)
	if err != nil {
		return err
	}
	defer launcher.Close()
	if err := launcher.Plan(ctx, script); err != nil {
		return err
	}
	return launcher.Submit(ctx, cluster.Submission{
		Cluster: to, Script: script, Wait: wait,
		Event: func(id, event string) { _, _ = fmt.Fprintln(r.stdout, "job", id, event) },
		Note:  func(message string) { _, _ = fmt.Fprintln(r.stderr, "freshet: note:", message) },
	})
}
