//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/freshet-sql/freshet/internal/nexmark"
)

// workload is a temporary folder of events, and the queries to run in it.
type workload struct {
	folder   string
	events   int
	queries  []nexmark.Query
	progress *log.Logger
}

// engine times the script at a path.
type engine func(path string) (timing, error)

func newWorkload(events int, queries []nexmark.Query, progress io.Writer) (*workload, error) {
	folder, err := os.MkdirTemp("", "nexmark")
	if err != nil {
		return nil, err
	}
	w := &workload{folder, events, queries, log.New(progress, "", 0)}
	w.progress.Printf("generating %d events", events)
	if err := w.generate(); err != nil {
		return nil, errors.Join(err, w.remove())
	}
	return w, nil
}

// generate syncs the files, so that the system is not still writing them during the first queries.
func (w *workload) generate() error {
	if err := nexmark.Write(w.folder, w.events); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(w.folder, entry.Name()))
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w *workload) remove() error { return os.RemoveAll(w.folder) }

// time runs a script on all cores, with none of the output or checkpoints of earlier ones.
func (w *workload) time(run engine, script string) (timing, error) {
	scratch := filepath.Join(w.folder, nexmark.Scratch)
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o755)); err != nil {
		return timing{}, err
	}
	path := filepath.Join(scratch, "job.sql")
	script = fmt.Sprintf("SET 'parallelism.default' = '%d';\n%s", runtime.NumCPU(), script)
	if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
		return timing{}, err
	}
	return run(path)
}
