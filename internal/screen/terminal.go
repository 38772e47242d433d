package screen

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
)

// Terminal is text that scrolls, with a footer below it that is redrawn in place. It is safe for concurrent use.
type Terminal struct {
	size func() (columns, lines int) // nil if the cursor cannot be moved

	mu       sync.Mutex
	out      io.Writer
	footer   []string // as it stands on the screen
	midLine  bool
	halfRune []byte
}

// NewTerminal returns a terminal that writes to out. Without a size, it shows no footer.
func NewTerminal(out io.Writer, size func() (columns, lines int)) *Terminal {
	return &Terminal{out: out, size: size}
}

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// TerminalOf returns nil if w is no terminal.
func TerminalOf(w io.Writer) *Terminal {
	if !IsTerminal(w) {
		return nil
	}
	if kind := os.Getenv("TERM"); kind == "" || kind == "dumb" {
		return NewTerminal(w, nil)
	}
	fd := int(w.(*os.File).Fd())
	return NewTerminal(w, func() (int, int) {
		if columns, lines, err := term.GetSize(fd); err == nil && columns > 0 && lines > 0 {
			return columns, lines
		}
		return 80, 24
	})
}

// Write adds text above the footer, with every control character but line feeds and tabs escaped.
func (t *Terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.halfRune) + string(p)
	whole := len(text)
	for at := max(whole-utf8.UTFMax+1, 0); at < len(text); at++ {
		if utf8.RuneStart(text[at]) && !utf8.FullRuneInString(text[at:]) {
			whole = at
		}
	}
	if t.halfRune = append(t.halfRune[:0], text[whole:]...); whole == 0 {
		return len(p), nil
	}
	t.midLine = text[whole-1] != '\n'
	if _, err := io.WriteString(t.out, t.replaceFooter(nil)+escape(text[:whole], "\n\t")); err != nil {
		return 0, err
	}
	return len(p), nil
}

// replaceFooter returns what to write for that. It overwrites lines rather than clear them first, which would flicker.
func (t *Terminal) replaceFooter(lines []string) string {
	if slices.Equal(t.footer, lines) {
		return ""
	}
	var text strings.Builder
	if text.WriteString("\r"); len(t.footer) > 0 {
		fmt.Fprintf(&text, "\x1b[%dA", len(t.footer))
	}
	for _, line := range lines {
		text.WriteString(line + "\x1b[K\n")
	}
	t.footer = lines
	return text.String() + "\x1b[J"
}

func (t *Terminal) setFooter(lines []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.midLine {
		_, _ = io.WriteString(t.out, t.replaceFooter(lines)) // the next Write meets the same error
	}
}

// redrawEvery is the least pause between two footers.
const redrawEvery = 100 * time.Millisecond

// Animate redraws the footer from after a delay until stop is called, which erases it. draw is told how many lines fit.
func (t *Terminal) Animate(delay time.Duration, draw func(room int) []string) (stop func()) {
	if t == nil || t.size == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer t.setFooter(nil)
		for {
			select {
			case <-stopped:
				return
			case <-time.After(delay):
			}
			began := time.Now()
			columns, height := t.size()
			// A line that wraps, or one that scrolls off the top, could not be erased.
			lines := draw(height - 1)
			lines = lines[max(len(lines)-height+1, 0):]
			for i, line := range lines {
				lines[i] = clip(Printable(line), columns-1)
			}
			t.setFooter(lines)
			delay = max(redrawEvery, 5*time.Since(began)) // a huge table must not slow its query much
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})
}
