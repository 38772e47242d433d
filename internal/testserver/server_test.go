//go:build integration && unix

package testserver

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func listens(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

func TestServerComesBackOnItsPort(t *testing.T) {
	server, err := Postgres()
	require.NoError(t, err)
	require.NoError(t, server.Restart())
	assert.True(t, listens(server.Address()))

	require.NoError(t, server.Crash())
	assert.False(t, listens(server.Address()))
	require.NoError(t, server.Resume())
	assert.Contains(t, server.Log(), "automatic recovery")

	require.NoError(t, server.Close())
	assert.False(t, listens(server.Address()))
	assert.NoDirExists(t, server.dir)
}

func TestServerDiesWithTheTestBinary(t *testing.T) {
	const child = "FRESHET_TEST_SERVER_CHILD"
	if os.Getenv(child) != "" {
		server, err := Postgres()
		require.NoError(t, err)
		fmt.Println(server.Address(), server.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	_, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var address, dir string
	_, err = fmt.Fscanln(bufio.NewReader(stdout), &address, &dir)
	require.NoError(t, err)
	require.True(t, listens(address))

	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	require.Eventually(t, func() bool {
		_, err := os.Stat(dir)
		return !listens(address) && os.IsNotExist(err)
	}, patience, 50*time.Millisecond)
}

func TestFailedStartShowsTheLog(t *testing.T) {
	_, err := Start(Config{Ready: "ready", Command: func(string, int) []string {
		return []string{"sh", "-c", "echo no such setting; exit 3"}
	}})
	require.ErrorContains(t, err, "exit status 3\nno such setting")
}

func TestMissingProgramIsAnError(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Program{Name: "absent", Package: "absent"}.Find()
	require.ErrorContains(t, err, "absent is not on PATH")
	require.ErrorContains(t, err, "micromamba")
}
