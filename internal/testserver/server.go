//go:build unix

// Package testserver runs throwaway servers on loopback for the tests with the build tag "integration".
// A server that cannot be had fails the test. None outlives the test binary, even one that is killed.
package testserver

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// patience is how long a server may take to start or stop on a busy machine.
const patience = 3 * time.Minute

// Config says how to run one kind of server. Its functions are given the server's own folder.
type Config struct {
	// Prepare, if not nil, returns a command line that runs once before the first start.
	Prepare func(dir string) []string
	// Command returns the command line of the server, which must stay in the foreground.
	Command func(dir string, port int) []string
	// Ready is what the server prints when it can be used. If that is empty, it is ready once it listens.
	Ready string
	// Stop and Crash are the signals that end it in good order and at once: by default SIGTERM and SIGKILL.
	Stop, Crash syscall.Signal
	// Unprivileged runs the server as "nobody" if the tests run as root.
	Unprivileged bool
}

// Server is a running server. Use it from one goroutine at a time.
type Server struct {
	// Port is on 127.0.0.1, and stays the same over restarts.
	Port int

	config  Config
	dir     string
	account *syscall.Credential
	process *process
}

// Start runs a server with a new folder and a free port, and returns when it is ready.
func Start(config Config) (*Server, error) {
	if config.Stop == 0 {
		config.Stop = syscall.SIGTERM
	}
	if config.Crash == 0 {
		config.Crash = syscall.SIGKILL
	}
	dir, err := os.MkdirTemp("", "freshet-server-")
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, dir: dir}
	if err := s.firstStart(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) firstStart() (err error) {
	if s.config.Unprivileged && os.Geteuid() == 0 {
		if s.account, err = nobody(); err != nil {
			return err
		}
		if err := os.Chown(s.dir, int(s.account.Uid), int(s.account.Gid)); err != nil {
			return err
		}
	}
	if s.config.Prepare != nil {
		p, err := s.launch(s.config.Prepare(s.dir))
		if err != nil {
			return err
		}
		if <-p.exited; p.err != nil {
			return s.failure(p.err)
		}
	}
	if s.Port, err = FreePort(); err != nil {
		return err
	}
	return s.Resume()
}

// Address returns the server's host and port.
func (s *Server) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)) }

// Stop ends the server in good order, and keeps its data.
func (s *Server) Stop() error { return s.end(s.config.Stop) }

// Crash ends the server at once, and keeps its data.
func (s *Server) Crash() error { return s.end(s.config.Crash) }

// Resume starts the server again after Stop or Crash, and returns when it is ready.
func (s *Server) Resume() (err error) {
	if s.process != nil {
		return errors.New("the server is already running")
	}
	if s.process, err = s.launch(s.config.Command(s.dir, s.Port)); err != nil {
		return err
	}
	for deadline := time.After(patience); !s.ready(); {
		select {
		case <-s.process.exited:
			return s.failure(fmt.Errorf("it ended while starting: %w", s.process.err))
		case <-deadline:
			return s.failure(fmt.Errorf("it is not ready after %v", patience))
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// Restart is Stop and then Resume.
func (s *Server) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.Resume()
}

// Close ends the server and removes its data.
func (s *Server) Close() error { return errors.Join(s.Crash(), os.RemoveAll(s.dir)) }

// Log returns what the server has printed since it last started.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.logPath())
	return string(text)
}

func (s *Server) logPath() string { return filepath.Join(s.dir, "server.log") }

func (s *Server) failure(err error) error {
	return fmt.Errorf("the test server failed: %w\n%s", err, s.Log())
}

func (s *Server) ready() bool {
	if s.config.Ready != "" {
		return strings.Contains(s.Log(), s.config.Ready)
	}
	conn, err := net.Dial("tcp", s.Address())
	return err == nil && conn.Close() == nil
}

func (s *Server) end(signal syscall.Signal) error {
	p := s.process
	if p == nil {
		return nil
	}
	if err := p.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		s.process = nil
		return nil
	case <-time.After(patience):
		return s.failure(fmt.Errorf("it still runs %v after the signal %q", patience, signal))
	}
}

// process is one run of a program.
type process struct {
	*os.Process
	exited chan struct{}
	err    error // set before exited is closed
}

// guard becomes the program in its arguments, and leaves a watcher on standard input. A line dismisses the watcher.
// The end of the input means that the test binary has died, so the watcher ends the program and removes its folder.
const guard = `signal=$1 dir=$2; shift 2
exec 3<&0 </dev/null
( (read -r _ <&3 || { kill -"$signal" $$; sleep 2; rm -rf "$dir"; }) & )
exec "$@" 3<&-`

func (s *Server) launch(commandLine []string) (*process, error) {
	log, err := os.Create(s.logPath())
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = watched.Close() }()

	cmd := exec.Command("sh", append([]string{"-c", guard, "sh", strconv.Itoa(int(s.config.Crash)), s.dir}, commandLine...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.dir, watched, log, log
	// In a group of its own, the watcher survives a signal to the group of the tests.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	p := &process{Process: cmd.Process, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		p.err = cmd.Wait()
		_, _ = lifeline.WriteString("\n")
		_ = lifeline.Close()
	}()
	return p, nil
}

func nobody() (*syscall.Credential, error) {
	account, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// FreePort returns a port of 127.0.0.1 on which nothing listens.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
