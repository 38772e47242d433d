//go:build integration

package cdc_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kills = flag.Int("kills", 6, "how often to kill the command that keeps totals through change data capture")

const (
	trueTotals = `SELECT customer, COUNT(*), SUM(amount) FROM orders JOIN order_lines ON id = order_id GROUP BY customer`
	keptTotals = `SELECT customer, line_count, amount FROM totals`
)

func TestTotalsSurviveKillsAndRestarts(t *testing.T) {
	program := filepath.Join(t.TempDir(), "freshet")
	output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", program, "../../../cmd/freshet").CombinedOutput()
	require.NoError(t, err, "%s", output)

	forEachShop(t, func(t *testing.T, s *shop) {
		storage := t.TempDir()
		job := &job{t: t, program: program, script: fmt.Sprintf(`
			SET 'execution.checkpointing.dir' = '%s';
			SET 'execution.checkpointing.interval' = '100 ms';
			%s
			CREATE TABLE totals (customer INT PRIMARY KEY NOT ENFORCED, line_count BIGINT, amount DECIMAL(38, 2), updated BIGINT)
				WITH ('connector' = 'jdbc', 'url' = 'jdbc:%s://%s/%s', 'username' = '%s', 'table-name' = 'totals');
			INSERT INTO totals SELECT customer, COUNT(*), SUM(amount), COUNT(*) FILTER (WHERE row_kind = '+U')
				FROM orders JOIN order_lines ON id = order_id GROUP BY customer`,
			storage, s.declarations(), s.name, s.running.Address(), s.database, s.user)}
		stopTrading := s.trade()
		s.awaitCommits(200)

		random := rand.New(rand.NewPCG(1, 2))
		job.start()
		for kill := range *kills {
			// The totals move, so the command has recovered. The kill then falls anywhere between two checkpoints.
			job.awaitChange("the totals", func() []string { return s.rows(keptTotals) })
			job.awaitChange("the checkpoints", func() []string { return manifests(t, storage) })
			s.awaitCommits(random.Int64N(40))
			switch kill % 6 {
			case 1: // the command has to ride this out
				require.NoError(t, s.running.Crash())
				require.NoError(t, s.running.Resume())
				s.awaitCommits(20)
				job.awaitChange("the totals", func() []string { return s.rows(keptTotals) })
			case 3: // and to start while the server is down
				require.NoError(t, s.running.Crash())
				job.kill()
				job.start()
				require.NoError(t, s.running.Resume())
				continue
			}
			job.kill()
			s.awaitCommits(random.Int64N(40))
			job.start()
		}
		s.awaitCommits(20)
		stopTrading()
		job.kill()
		_, err := s.Exec("UPDATE order_lines SET amount = amount + 1")
		require.NoError(t, err)
		job.start()

		want := s.rows(trueTotals)
		require.Len(t, want, 5)
		job.await("the database's own answer, "+fmt.Sprint(want), func() (bool, []string) {
			got := s.rows(keptTotals)
			return slices.Equal(want, got), got
		})
		var updated int
		require.NoError(t, s.QueryRow("SELECT MIN(updated) FROM totals").Scan(&updated))
		require.Positive(t, updated, "the command has not resumed, but taken a new snapshot")
		t.Logf("the totals of %d transactions came through %d kills", s.commits.Load(), *kills)
	})
}

func manifests(t *testing.T, storage string) []string {
	names, err := filepath.Glob(filepath.Join(storage, "checkpoint-*"))
	assert.NoError(t, err)
	return names
}

// rows returns the sorted rows of a query of totals. It tries again if its connection is from before a restart.
func (s *shop) rows(query string) (all []string) {
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		rows, err := s.Query(query)
		require.NoError(t, err)
		defer func() { _ = rows.Close() }()
		for all = nil; rows.Next(); {
			var customer, lines, amount string
			require.NoError(t, rows.Scan(&customer, &lines, &amount))
			all = append(all, customer+" "+lines+" "+amount)
		}
		require.NoError(t, rows.Err())
	}, time.Minute, 10*time.Millisecond)
	slices.Sort(all)
	return all
}

// job runs the command.
type job struct {
	t               *testing.T
	program, script string
	process         *os.Process
	ended           chan struct{}
	log             string
}

func (j *job) start() {
	j.log = filepath.Join(j.t.TempDir(), "log")
	log, err := os.Create(j.log)
	require.NoError(j.t, err)
	defer func() { _ = log.Close() }()
	cmd := exec.Command(j.program, "run", "-e", j.script)
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(j.t, cmd.Start())
	ended := make(chan struct{})
	j.process, j.ended = cmd.Process, ended
	go func() {
		defer close(ended)
		_ = cmd.Wait()
	}()
	j.t.Cleanup(j.kill)
}

func (j *job) kill() {
	_ = j.process.Kill()
	<-j.ended
}

// await returns when a condition holds, and fails the test if the command ends by itself.
func (j *job) await(what string, condition func() (holds bool, seen []string)) {
	for deadline := time.After(time.Minute); ; {
		holds, seen := condition()
		if holds {
			return
		}
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-j.ended:
		case <-deadline:
		}
		log, _ := os.ReadFile(j.log)
		j.t.Fatalf("waited in vain for %s, and last saw %v; the command said:\n%s", what, seen, log)
	}
}

func (j *job) awaitChange(what string, look func() []string) {
	first := look()
	j.await("a change in "+what, func() (bool, []string) {
		now := look()
		return !slices.Equal(first, now), now
	})
}
