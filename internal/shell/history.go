package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/screen"
)

// mostEntries is how many statements are recalled. The file is cut back to that once it has twice as many.
const mostEntries = 1000

// HistoryFile returns where the user's history is kept, or "" for nowhere.
func HistoryFile() string {
	if path, set := os.LookupEnv("FRESHET_HISTORY"); set {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".freshet_history")
}

func (s *Shell) loadHistory() {
	if s.HistoryFile == "" {
		return
	}
	text, err := os.ReadFile(s.HistoryFile)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	entries := strings.Split(strings.TrimSpace(string(text)), "\n")
	recent := entries[max(len(entries)-mostEntries, 0):]
	for _, entry := range recent {
		if entry != "" {
			s.Editor.Remember(screen.Printable(entry))
		}
	}
	if err == nil && len(entries) > 2*mostEntries {
		err = writePrivately(s.HistoryFile, os.O_TRUNC, strings.Join(recent, "\n"))
	}
	s.checkHistory(err)
}

// record adds a statement to the history as one line. One that may hold a secret stays out of the file.
func (s *Shell) record(text scanned) {
	if screen.Printable(text.line) != text.line { // the editor could not show it
		return
	}
	s.Editor.Remember(text.line)
	if s.HistoryFile != "" && !mayHoldSecret(text.raw) {
		s.checkHistory(writePrivately(s.HistoryFile, os.O_APPEND, text.line))
	}
}

// mayHoldSecret judges all of the text, and each part between quotes, as a key and as a value.
// It does not parse, since a statement with a mistake can hold a password too.
func mayHoldSecret(text string) bool {
	return slices.ContainsFunc(append(strings.Split(text, "'"), text), func(part string) bool { return diag.Redact(part, part) != part })
}

func (s *Shell) checkHistory(err error) {
	if err != nil {
		s.HistoryFile = ""
		s.print("warning: history will not be saved: %v\n", err)
	}
}

// writePrivately writes a line to a file that only its owner can read, whatever its mode was.
func writePrivately(path string, flag int, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() { // not /dev/null
		err = file.Chmod(0o600)
	}
	if err == nil {
		_, err = file.WriteString(line + "\n")
	}
	return errors.Join(err, file.Close())
}
