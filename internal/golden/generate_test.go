package golden

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/filesystem"
)

var generate = flag.String("generate", "", "a folder with only a script.sql, in which to make a golden checkpoint")

const answersFile = "answers.txt"

func TestGenerate(t *testing.T) {
	if *generate == "" {
		t.Skip("it needs -generate")
	}
	folder, err := filepath.Abs(*generate)
	require.NoError(t, err)
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, entries, 1, "a golden checkpoint is never written again: give the new one a folder of its own")

	var answers string
	enterCopy(t, folder)
	synctest.Test(t, func(t *testing.T) {
		r := start(t, 0, 1)
		r.feedUntil(steps)
		answers = r.finish()
	})

	made := enterCopy(t, folder)
	synctest.Test(t, func(t *testing.T) {
		var crashing atomic.Bool
		r := start(t, 0, 2, withCheckpoints(freshet.WithConnectors(filesThatCrash(&crashing)))...)
		r.feedUntil(firstCheckpoint)
		require.NoError(t, r.engine.Checkpoint(t.Context()))
		r.feedUntil(lastCheckpoint)
		crashing.Store(true)
		require.NoError(t, r.engine.Checkpoint(t.Context()))
		synctest.Wait()
	})
	require.NoError(t, os.WriteFile(answersFile, []byte(answers), 0o600))
	require.NoError(t, os.Remove("script.sql"))
	require.NoError(t, os.Remove(filepath.Join(checkpointFolder, "lock")))
	require.NoError(t, os.CopyFS(folder, os.DirFS(made)))
}

// filesThatCrash is the filesystem connector, but once crashing is set it publishes nothing, as if the process had died first.
func filesThatCrash(crashing *atomic.Bool) connectors.Connector {
	files := filesystem.Connector()
	newSink := files.NewSink
	files.NewSink = func(table connectors.Table) (connectors.Sink, error) {
		sink, err := newSink(table)
		if err != nil {
			return nil, err
		}
		return crashingSink{sink.(connectors.TwoPhaseSink), crashing}, nil
	}
	return files
}

type crashingSink struct {
	connectors.TwoPhaseSink
	crashing *atomic.Bool
}

func (s crashingSink) OpenTwoPhase(ctx context.Context, recovery connectors.Recovery) (connectors.TwoPhaseWriter, error) {
	writer, err := s.TwoPhaseSink.OpenTwoPhase(ctx, recovery)
	return crashingWriter{writer, s.crashing}, err
}

type crashingWriter struct {
	connectors.TwoPhaseWriter
	crashing *atomic.Bool
}

func (w crashingWriter) Publish(transaction connectors.Transaction) error {
	if w.crashing.Load() {
		return nil
	}
	return w.TwoPhaseWriter.Publish(transaction)
}
