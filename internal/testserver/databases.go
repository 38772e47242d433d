//go:build unix

package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// MySQL starts MySQL 8 with a binary log fit for change data capture. The user is root, with no password.
func MySQL() (*Server, error) {
	program := Program{Name: "mysqld", Package: "mysql-server", Version: "8.*"}
	mysqld, err := program.Find()
	if err != nil {
		return nil, err
	}
	if version, err := run(exec.Command(mysqld, "--version")); err != nil || !strings.Contains(version, " Ver 8.") {
		// MariaDB goes by the same name.
		if mysqld, err = program.install(); err != nil {
			return nil, fmt.Errorf("the mysqld on PATH is not MySQL 8, which could not be installed: %w", err)
		}
	}
	commandLine := func(dir string, flags ...string) []string {
		// What was written but not synced outlives the process, and nothing need outlive the machine.
		line := []string{
			mysqld, "--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--performance-schema=OFF",
			"--innodb-flush-method=nosync", "--innodb-doublewrite=OFF", "--innodb-use-native-aio=OFF",
			"--innodb-redo-log-capacity=32M", "--innodb-log-writer-threads=OFF", "--sync-binlog=0",
		}
		if os.Geteuid() == 0 {
			line = append(line, "--user=root")
		}
		return append(line, flags...)
	}
	return Start(Config{
		Prepare: func(dir string) []string { return commandLine(dir, "--initialize-insecure") },
		Command: func(dir string, port int) []string {
			return commandLine(dir, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(port), "--mysqlx=OFF",
				"--socket=mysql.sock", "--pid-file=mysql.pid", "--character-set-server=utf8mb4",
				"--server-id=1", "--log-bin=binlog", "--binlog-row-metadata=FULL",
				"--gtid-mode=ON", "--enforce-gtid-consistency=ON")
		},
		Ready: "ready for connections",
	})
}

// Postgres starts PostgreSQL with logical decoding. The user and the database are postgres, with no password.
func Postgres() (*Server, error) { return PostgresWith() }

// PostgresWith is [Postgres] with some more flags, which override its own.
func PostgresWith(flags ...string) (*Server, error) {
	postgres, err := Program{Name: "postgres", Elsewhere: "/usr/lib/postgresql/*/bin", Package: "postgresql"}.Find()
	if err != nil {
		return nil, err
	}
	return Start(Config{
		Prepare: func(dir string) []string {
			return []string{
				filepath.Join(filepath.Dir(postgres), "initdb"), "--pgdata=" + filepath.Join(dir, "data"),
				"--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync",
			}
		},
		Command: func(dir string, port int) []string {
			return append([]string{
				postgres, "-D", filepath.Join(dir, "data"), "-p", strconv.Itoa(port), "--listen_addresses=127.0.0.1",
				"--unix_socket_directories=", "--wal_level=logical", "--fsync=off",
				"--max_replication_slots=50", "--max_wal_senders=50",
			}, flags...)
		},
		Ready:        "ready to accept connections",
		Stop:         syscall.SIGINT,
		Crash:        syscall.SIGQUIT,
		Unprivileged: true,
	})
}
