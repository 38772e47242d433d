package cluster

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed Launcher.java
var launcherSource []byte

// Launcher is a JVM with Flink in it. Statements reach it only through its standard input.
type Launcher struct {
	jvm        *exec.Cmd
	folder     string
	requests   io.Writer
	answers    *bufio.Reader
	complaints strings.Builder // its standard error
	ended      bool
}

// Start starts a launcher, which the end of ctx kills.
func (in *Installation) Start(ctx context.Context) (*Launcher, error) {
	java, err := findJava()
	if err != nil {
		return nil, err
	}
	// Flink writes each job, passwords and all, to a temporary file. Only its owner can enter this folder.
	folder, err := os.MkdirTemp("", "freshet-flink-")
	if err != nil {
		return nil, err
	}
	source := filepath.Join(folder, "Launcher.java")
	l := &Launcher{folder: folder, jvm: exec.CommandContext(ctx, java, append(in.JavaOptions(),
		// It lives for seconds, so it should start quickly rather than run fast.
		"-XX:+IgnoreUnrecognizedVMOptions", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"-Djava.io.tmpdir="+folder, "-Dlog4j2.level=OFF",
		"org.codehaus.janino.SimpleCompiler", source, "Launcher", in.confFolder())...)}
	l.jvm.Env = append(os.Environ(), "FLINK_PLUGINS_DIR="+in.folder("FLINK_PLUGINS_DIR", "plugins"))
	l.jvm.Stderr, l.jvm.WaitDelay = &l.complaints, time.Second
	if err := l.launch(source); err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return l, nil
}

func (l *Launcher) launch(source string) (err error) {
	if err := os.WriteFile(source, launcherSource, 0o600); err != nil {
		return err
	}
	if l.requests, err = l.jvm.StdinPipe(); err != nil {
		return err
	}
	answers, err := l.jvm.StdoutPipe()
	if err != nil {
		return err
	}
	l.answers = bufio.NewReader(answers)
	return l.jvm.Start()
}

// Close ends the JVM and removes its files. Jobs that it has submitted go on.
func (l *Launcher) Close() {
	if !l.ended {
		l.ended = true
		_ = l.jvm.Process.Kill()
		_ = l.jvm.Wait()
		_ = os.RemoveAll(l.folder)
	}
}

// refusal is what Flink has against a request.
type refusal string

func (r refusal) Error() string { return string(r) }

// ask makes one request, as Launcher.java describes.
func (l *Launcher) ask(ctx context.Context, verb string, args ...string) (string, error) {
	request := []byte(verb)
	for _, arg := range args {
		request = base64.StdEncoding.AppendEncode(append(request, ' '), []byte(arg))
	}
	_, err := l.requests.Write(append(request, '\n'))
	for err == nil {
		var line string
		line, err = l.answers.ReadString('\n')
		status, encoded, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		// The JVM itself may print here too.
		switch text, malformed := base64.StdEncoding.DecodeString(encoded); {
		case err != nil || malformed != nil:
		case status == "ok":
			return string(text), nil
		case status == "refused":
			return "", refusal(text)
		}
	}
	l.Close()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return "", fmt.Errorf("%s ended before Flink had answered: %s", l.jvm.Path, cmp.Or(strings.TrimSpace(l.complaints.String()), l.jvm.ProcessState.String()))
}
