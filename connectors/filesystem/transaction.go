package filesystem

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/durable"
)

// transaction is what publishing does, in this order. Doing it again changes nothing.
type transaction struct {
	// owner is in the hidden names. After a savepoint has moved to another storage, it is not the sink's ID.
	owner string
	hold  []string
	show  []string
	// remove counts only while the owner's INSERT OVERWRITE is unfinished, so that it never hits a later file.
	remove []string
	mark   []string
	// endsOverwrite is set in the last transaction of an INSERT OVERWRITE.
	endsOverwrite bool
}

type step struct {
	verb  string
	paths *[]string
}

func (t *transaction) steps() []step {
	return []step{{"hold", &t.hold}, {"show", &t.show}, {"remove", &t.remove}, {"mark", &t.mark}}
}

const endOverwrite = "end-overwrite\n"

// encode writes a line for each file, with its path below the table's folder. It returns nil if there is nothing to do.
func (t *transaction) encode(root string) ([]byte, error) {
	var lines []byte
	for _, step := range t.steps() {
		for _, path := range *step.paths {
			below, err := filepath.Rel(root, path)
			if err != nil {
				return nil, err
			}
			lines = fmt.Appendf(lines, "%s %q\n", step.verb, filepath.ToSlash(below))
		}
	}
	if t.endsOverwrite {
		lines = append(lines, endOverwrite...)
	}
	if len(lines) == 0 {
		return nil, nil
	}
	return append([]byte(t.owner+"\n"), lines...), nil
}

func decodeTransaction(data []byte, root string) (*transaction, error) {
	t := new(transaction)
	owner, lines, _ := strings.Cut(string(data), "\n")
	lines, t.endsOverwrite = strings.CutSuffix(lines, endOverwrite)
	if t.owner = owner; !isID(owner) {
		return nil, notATransaction(owner)
	}
	lists := map[string]*[]string{}
	for _, step := range t.steps() {
		lists[step.verb] = step.paths
	}
	for line := range strings.Lines(lines) {
		verb, quoted, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		below, err := strconv.Unquote(quoted)
		if below = filepath.FromSlash(below); err != nil || lists[verb] == nil || !filepath.IsLocal(below) {
			return nil, notATransaction(line)
		}
		*lists[verb] = append(*lists[verb], filepath.Join(root, below))
	}
	return t, nil
}

func isID(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

func notATransaction(text string) error {
	return diag.Errorf(diag.ErrIncompatible, "cannot publish %s, which is not part of a transaction on files", diag.Quote(text))
}

// publish does a transaction. It asks missing about a file that is neither hidden nor shown.
func (s *sink) publish(t *transaction, missing func(path string) error) error {
	var changed []string
	for i, path := range slices.Concat(t.hold, t.show) {
		target := path
		if i < len(t.hold) {
			target = hide(path, t.owner, held)
		}
		found, err := moveFirst(target, hide(path, t.owner, inProgress), hide(path, t.owner, held))
		if err == nil && !found && !exists(path) {
			err = missing(path)
		} else {
			changed = append(changed, path)
		}
		if err != nil {
			return err
		}
	}
	// The old files go only once the new ones are in place, so that a crash loses neither.
	if err := s.syncNames(changed); err != nil {
		return err
	}
	if sign := s.overwriteSign(t.owner); t.endsOverwrite && exists(sign) {
		for _, paths := range [][]string{t.remove, {sign}} {
			if err := s.removeAll(paths); err != nil {
				return err
			}
		}
	}
	return s.touchAll(t.mark)
}

// moveFirst renames the first of some files that is there.
func moveFirst(target string, sources ...string) (found bool, _ error) {
	for _, source := range sources {
		if err := (durable.OS{}).Rename(source, target); !errors.Is(err, fs.ErrNotExist) {
			return true, err
		}
	}
	return false, nil
}

// exists errs on the side of true, so that the next use of the file tells what is wrong.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *sink) removeAll(paths []string) error {
	return s.changeAll(paths, os.Remove)
}

// touchAll makes empty files, except in folders that have been taken away.
func (s *sink) touchAll(paths []string) error {
	return s.changeAll(paths, func(path string) error { return withFile(path, os.O_WRONLY|os.O_CREATE, (*os.File).Sync) })
}

func (s *sink) changeAll(paths []string, change func(string) error) error {
	var changed []string
	for _, path := range paths {
		if err := change(path); err == nil {
			changed = append(changed, path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.syncNames(changed)
}
