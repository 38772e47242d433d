//go:build unix

package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// onTerminal starts the command on a terminal of its own. expect reads the screen up to some text.
func onTerminal(t *testing.T, args ...string) (command *exec.Cmd, press, expect func(string)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	command = exec.CommandContext(ctx, os.Args[0], args...)
	command.Env = append(os.Environ(), asCommand+"=1", "TERM=xterm", "FRESHET_HISTORY=")
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 100})
	require.NoError(t, err)
	t.Cleanup(func() { _ = terminal.Close() })
	screen := bufio.NewReader(terminal)
	press = func(keys string) {
		_, err := terminal.WriteString(keys)
		require.NoError(t, err)
	}
	expect = func(text string) {
		for seen := ""; !strings.HasSuffix(seen, text); {
			r, _, err := screen.ReadRune()
			require.NoError(t, err, "waiting for %q after %q", text, seen)
			seen += string(r)
		}
	}
	return command, press, expect
}

func TestShellOutlivesAnInterruptedQuery(t *testing.T) {
	command, press, expect := onTerminal(t)
	expect("freshet> ")
	press("CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');\rSELECT COUNT(*) FROM t;\r")
	for range 2 {
		expect("rows read")
		press("\x03")
		expect("Stopped.")
		expect("freshet> ")
		press("\x1b[A\r") // the same query again
	}
	expect("rows read")
	press("\x03")
	expect("freshet> ")
	press("\\quit\r")
	require.NoError(t, command.Wait())
}

func TestRunOnATerminalShowsProgressAndEscapesData(t *testing.T) {
	command, press, expect := onTerminal(t, "run", "-e", `
		CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen', 'rows-per-second' = '4');
		CREATE TABLE p WITH ('connector' = 'print') AS SELECT U&'\001B[2J' AS s FROM t GROUP BY TUMBLE(ts, INTERVAL '0.1' SECOND)`)
	expect(`\x1b[2J`)
	expect("/s | watermark 2")
	press("\x03")
	require.EqualError(t, command.Wait(), "exit status 130")
}
