//go:build unix

package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/freshet-sql/freshet/internal/testserver"
)

//go:embed java
var java embed.FS

// flink is one JVM that runs script after script, so that it stays warm.
type flink struct {
	version string
	jvm     *exec.Cmd
	scripts io.WriteCloser
	answers *json.Decoder
}

// compileRunner returns the Java program and the class path with which it runs Runner.
func (w *workload) compileRunner(ctx context.Context) (program, classPath string, err error) {
	installed, err := testserver.Flink()
	if err != nil {
		return "", "", err
	}
	javaHome, err := testserver.JavaHome()
	if err != nil {
		return "", "", err
	}
	if err := os.CopyFS(w.folder, java); err != nil {
		return "", "", err
	}
	classes := filepath.Join(w.folder, "java")
	classPath = classes + string(filepath.ListSeparator) + filepath.Join(installed.Lib, "*")
	compile := exec.CommandContext(ctx, filepath.Join(javaHome, "bin", "javac"), "-nowarn", "-proc:none", "-cp", classPath, "Runner.java", "Preloaded.java")
	compile.Dir = classes
	_, err = w.output(compile)
	return filepath.Join(javaHome, "bin", "java"), classPath, err
}

func (w *workload) startFlink(ctx context.Context, heapGB int) (*flink, error) {
	w.progress.Print("starting Flink")
	program, classPath, err := w.compileRunner(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{
		fmt.Sprintf("-Xms%dg", heapGB), fmt.Sprintf("-Xmx%dg", heapGB), fmt.Sprintf("-Xmn%dm", heapGB*1024*6/17),
		"-XX:MetaspaceSize=2g", "-XX:+UseParallelGC", "-XX:+AlwaysPreTouch", "-Duser.timezone=UTC", "-Dfile.encoding=UTF-8",
	}
	for _, opened := range []string{"util", "lang", "time", "nio"} {
		args = append(args, "--add-opens=java.base/java."+opened+"=ALL-UNNAMED")
	}
	f := &flink{jvm: exec.CommandContext(ctx, program, append(args, "-cp", classPath, "Runner")...)}
	f.jvm.Dir, f.jvm.Stderr = w.folder, w.progress.Writer()
	if f.scripts, err = f.jvm.StdinPipe(); err != nil {
		return nil, err
	}
	printed, err := f.jvm.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := f.jvm.Start(); err != nil {
		return nil, err
	}
	f.answers = json.NewDecoder(printed)
	if err := f.answers.Decode(&f.version); err != nil {
		return nil, errors.Join(fmt.Errorf("starting Flink with a heap of %d GB: %w", heapGB, err), f.stop())
	}
	return f, nil
}

// run is an [engine].
func (f *flink) run(script string) (took timing, err error) {
	if _, err := fmt.Fprintln(f.scripts, script); err != nil {
		return timing{}, err
	}
	if err := f.answers.Decode(&took); err != nil {
		return timing{}, fmt.Errorf("no time came from Flink: %w", err)
	}
	return took, nil
}

func (f *flink) stop() error { return errors.Join(f.scripts.Close(), f.jvm.Wait()) }
