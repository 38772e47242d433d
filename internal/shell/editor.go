package shell

import (
	"context"
	"errors"
	"time"

	"github.com/peterh/liner"
)

// LineEditor is the [Editor] of the process's own terminal.
type LineEditor struct{ state *liner.State }

// quickerThanTyping is how soon after its prompt a tab must have been pasted, and so is text.
const quickerThanTyping = 100 * time.Millisecond

// OpenEditor takes over the terminal until Close.
func OpenEditor() LineEditor {
	state := liner.NewLiner()
	state.SetCtrlCAborts(true)
	state.SetMultiLineMode(true)
	state.SetTabCompletionStyle(liner.TabPrints)
	return LineEditor{state}
}

// ReadLine implements [Editor]. A read of the terminal cannot be interrupted, so when ctx ends it is left to the process's exit.
func (e LineEditor) ReadLine(ctx context.Context, prompt string, complete Completer) (string, error) {
	prompted := time.Now()
	e.state.SetWordCompleter(func(line string, cursor int) (string, []string, string) {
		before, after := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
		if time.Since(prompted) < quickerThanTyping {
			return before, []string{"\t"}, after
		}
		head, candidates := complete(before, after)
		return head, candidates, after
	})
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = e.state.Prompt(prompt)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if errors.Is(err, liner.ErrPromptAborted) {
			return "", ErrCancelled
		}
		return line, err
	}
}

// Remember implements [Editor].
func (e LineEditor) Remember(entry string) { e.state.AppendHistory(entry) }

// Close gives the terminal back as it was.
func (e LineEditor) Close() error { return e.state.Close() }
