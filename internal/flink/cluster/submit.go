package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
)

// pins returns the settings that win over the script's and the installation's.
func (c *Cluster) pins() map[string]string {
	return map[string]string{
		"execution.target": "remote", "rest.address": c.host, "rest.port": c.port,
		"high-availability.type": "NONE", // or the client would ask ZooKeeper where to go
		"table.dml-sync":         "false", "execution.attached": "false",
		"rest.retry.max-attempts": "3", "rest.retry.delay": "1 s",
	}
}

// Plan has Flink plan every statement of a script, and run none. It returns Flink's first refusal, at its statement.
func (l *Launcher) Plan(ctx context.Context, script *ast.Script) error {
	if _, err := l.ask(ctx, "begin"); err != nil {
		return err
	}
	censor := newCensor(script)
	for _, statement := range script.Statements {
		if err := l.plan(ctx, script, statement, censor); err != nil {
			return err
		}
	}
	return nil
}

func (l *Launcher) plan(ctx context.Context, script *ast.Script, statement ast.Statement, censor censor) (err error) {
	if asked := request(script, statement); asked != nil {
		_, err = l.ask(ctx, asked[0], asked[1:]...)
	}
	// Flink's planner does not say which INSERT of a set it refuses.
	if set, ok := statement.(*ast.StatementSet); ok && errors.As(err, new(refusal)) {
		for _, insert := range set.Inserts {
			if err := l.plan(ctx, script, insert, censor); err != nil {
				return err
			}
		}
	}
	return censor.explain(statement, "Flink refuses this statement", err)
}

func (c censor) explain(statement ast.Statement, what string, err error) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return statement.Position().Errorf("%s: %s", what, c.show(string(refused)))
	}
	return err
}

// Submission is the sending of one script.
type Submission struct {
	Cluster *Cluster
	Script  *ast.Script
	// Wait is for the last job. The others are always waited for, since the next may read what they write.
	Wait bool
	// Event is told that a job has been "submitted" or has "finished", and Note whatever else a person should know.
	Event func(id, event string)
	Note  func(message string)
}

// Submit runs a script's jobs on a cluster, one after another, and closes the launcher.
// The end of ctx leaves a job running.
func (l *Launcher) Submit(ctx context.Context, s Submission) error {
	defer l.Close()
	if _, err := l.ask(ctx, "begin"); err != nil {
		return err
	}
	for key, value := range s.Cluster.pins() {
		if _, err := l.ask(ctx, "pin", key, value); err != nil {
			return err
		}
	}
	censor, statements := newCensor(s.Script), s.Script.Statements
	for slices.ContainsFunc(statements, ast.Writes) {
		statement := statements[0]
		statements = statements[1:]
		if !ast.Writes(statement) {
			if err := l.plan(ctx, s.Script, statement, censor); err != nil {
				return err
			}
			continue
		}
		id, err := l.ask(ctx, "submit", textOf(s.Script, statement))
		if err != nil {
			if ctx.Err() != nil {
				s.Note("a job was on its way, and may have reached the cluster; look at " + s.Cluster.URL())
			}
			return censor.explain(statement, "Flink could not start this job", err)
		}
		s.Event(id, "submitted")
		more := slices.ContainsFunc(statements, ast.Writes)
		if !more {
			l.Close() // a job may run for months
		}
		if err := s.follow(ctx, id, more, censor); err != nil {
			return err
		}
	}
	return nil
}

// follow waits for a job, if more come after it or its end was asked for.
func (s Submission) follow(ctx context.Context, id string, more bool, censor censor) error {
	if more {
		s.Note("the next job starts when this one has finished; to start several at once, put them in a STATEMENT SET")
	} else if !s.Wait {
		return nil
	}
	err := s.Cluster.await(ctx, id, func(cause string) { s.Note(fmt.Sprintf("the job %s restarts after %s", id, censor.show(cause))) })
	switch {
	case err == nil:
		s.Event(id, "finished")
		return nil
	case ctx.Err() != nil:
		s.Note(fmt.Sprintf("the job %s goes on; to cancel it: curl -X PATCH %s/jobs/%[1]s", id, s.Cluster.URL()))
		return err
	}
	return errors.New(censor.show(err.Error()))
}
