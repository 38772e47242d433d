//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"time"
)

// build compiles one of the module's programs, and returns its path.
func (w *workload) build(ctx context.Context, program string) (string, error) {
	w.progress.Printf("building %s", program)
	binary := filepath.Join(w.folder, path.Base(program))
	_, err := w.output(exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/freshet-sql/freshet/"+program))
	return binary, err
}

// command returns the engine that times a whole process of the freshet command.
func (w *workload) command(ctx context.Context) (engine, error) {
	binary, err := w.build(ctx, "cmd/freshet")
	if err != nil {
		return nil, err
	}
	return func(script string) (timing, error) {
		cmd := exec.CommandContext(ctx, binary, "run", script)
		cmd.Dir = w.folder
		began := time.Now()
		if _, err := w.output(cmd); err != nil {
			return timing{}, err
		}
		return timing{time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}, nil
	}, nil
}

// example returns the engine that loads its tables first, and times just the job.
func (w *workload) example(ctx context.Context) (engine, error) {
	binary, err := w.build(ctx, "examples/nexmark")
	if err != nil {
		return nil, err
	}
	return func(script string) (took timing, _ error) {
		cmd := exec.CommandContext(ctx, binary, script)
		cmd.Dir = w.folder
		printed, err := w.output(cmd)
		if err == nil {
			err = json.Unmarshal(printed, &took)
		}
		return took, err
	}, nil
}

// output runs a command, and shows its complaints among the progress.
func (w *workload) output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = w.progress.Writer()
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return printed, nil
}
