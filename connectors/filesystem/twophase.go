package filesystem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// twoPhaseWriter ends its files at each checkpoint, and leaves it to transactions to show them.
// The sink's ID is in every name, so a later process knows which files are the job's.
type twoPhaseWriter struct {
	*writer
	// orphaned is set if the job resumes an INSERT OVERWRITE that is not under way in the folder.
	orphaned bool
}

func (s folderSink) OpenTwoPhase(_ context.Context, recovery connectors.Recovery) (connectors.TwoPhaseWriter, error) {
	if !isID(recovery.ID) {
		return nil, fmt.Errorf("the ID %s has more than lower-case letters and digits", diag.Quote(recovery.ID))
	}
	files, err := openWriter(s.sink, recovery.ID)
	if err != nil {
		return nil, err
	}
	w := &twoPhaseWriter{writer: files}
	if err := w.recover(recovery); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// overwriteSign is a hidden file that is there from the start of an INSERT OVERWRITE to its end.
func (s *sink) overwriteSign(owner string) string {
	return hide(filepath.Join(s.path, "overwrite"), owner, "started")
}

func (w *twoPhaseWriter) recover(recovery connectors.Recovery) error {
	for _, pending := range recovery.Pending {
		err := w.publishData(pending.Data, func(path string) error {
			w.Logger.Warn("a committed file is gone, and is taken to have been shown and moved away", "table", w.Name, "path", path)
			return nil
		})
		if err != nil {
			return err
		}
	}
	var leftovers []string
	err := w.eachOwnFile(func(path, state string) {
		if state == inProgress || (state == held && !recovery.Resumed) {
			leftovers = append(leftovers, hide(path, w.owner, state))
		}
	})
	if err == nil {
		err = w.removeAll(leftovers)
	}
	switch sign := w.overwriteSign(w.owner); {
	case err != nil || !w.Overwrite:
		return err
	case recovery.Resumed:
		w.orphaned = !exists(sign)
		return nil
	default:
		return w.touchAll([]string{sign})
	}
}

// eachOwnFile visits the files of this ID, by the path at which they are or will be shown. The state of a shown one is empty.
func (w *twoPhaseWriter) eachOwnFile(visit func(path, state string)) error {
	var walk func(folder string, level int) error
	walk = func(folder string, level int) error {
		entries, err := os.ReadDir(folder)
		if level > 0 && err != nil && !isFolder(folder) {
			return nil
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			name := entries[i].Name()
			if level < len(w.PartitionKeys) && w.isPartition(name) {
				err = walk(filepath.Join(folder, name), level+1)
			} else if shown, state, own := w.parseName(name); own {
				visit(filepath.Join(folder, shown), state)
			}
		}
		return err
	}
	return walk(filepath.Clean(w.path), 0)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (w *twoPhaseWriter) parseName(name string) (shown, state string, own bool) {
	for _, state := range [...]string{inProgress, held} {
		if rest, ok := strings.CutSuffix(name, hiddenSuffix(w.owner, state)); ok && strings.HasPrefix(rest, ".") {
			return rest[1:], state, true
		}
	}
	return name, "", strings.HasPrefix(name, "part-") && strings.Contains(name, "-"+w.owner+"-")
}

func (w *twoPhaseWriter) Write(batch connectors.Batch) error {
	if err := w.checkResumable(); err != nil {
		return err
	}
	return w.writer.Write(batch)
}

// checkResumable is not part of opening, since a job that has finished is opened just to publish.
func (w *twoPhaseWriter) checkResumable() error {
	if !w.orphaned {
		return nil
	}
	return diag.Errorf(diag.ErrIncompatible, "cannot resume the INSERT OVERWRITE of %s, because what it had written is not there: start the query afresh", w.path)
}

func (w *twoPhaseWriter) Prepare(_ int64, last bool) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := cmp.Or(w.checkResumable(), w.finishAll()); err != nil {
		return nil, err
	}
	t := &transaction{owner: w.owner}
	for _, p := range w.finished {
		t.show = append(t.show, p.path())
	}
	err := w.syncNames(t.show)
	switch {
	case err != nil:
	case last && (w.Overwrite || w.writing.successFile != ""):
		err = w.conclude(t)
	case w.Overwrite:
		t.hold, t.show = t.show, nil
	}
	if err != nil {
		return nil, err
	}
	w.finished = nil
	return t.encode(w.path)
}

// conclude adds to the last transaction what depends on all the job's files, also those from before a restart.
func (w *twoPhaseWriter) conclude(t *transaction) error {
	var hidden []string
	err := w.eachOwnFile(func(path, state string) {
		// Another process's unpublished file is from one that has lost the checkpoint storage, and does not know it yet.
		waiting := state == held || (state == inProgress && strings.HasPrefix(filepath.Base(path), w.prefix))
		if waiting {
			hidden = append(hidden, path)
		}
		if waiting || (state == "" && !w.Overwrite) {
			w.folders[filepath.Dir(path)] = true
		}
	})
	if err == nil && w.Overwrite {
		t.show, t.endsOverwrite = hidden, true
		t.remove, err = w.overwritten()
	}
	if w.writing.successFile != "" {
		for folder := range w.folders {
			t.mark = append(t.mark, filepath.Join(folder, w.writing.successFile))
		}
	}
	return err
}

func (w *twoPhaseWriter) Publish(t connectors.Transaction) error {
	return w.publishData(t.Data, func(path string) error {
		return fmt.Errorf("cannot show %s, because its hidden file has been removed: %w", path, fs.ErrNotExist)
	})
}

func (w *twoPhaseWriter) publishData(data []byte, missing func(path string) error) error {
	if len(data) == 0 {
		return nil
	}
	t, err := decodeTransaction(data, w.path)
	if err != nil {
		return err
	}
	return w.sink.publish(t, missing)
}
