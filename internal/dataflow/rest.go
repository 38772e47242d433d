package dataflow

import "time"

const (
	// fewToKeep is how many rows or messages need so little working memory that a task may as well keep it.
	fewToKeep = 128
	// restAfter is long enough that taking that memory anew costs little beside the time that it was spared.
	restAfter = 100 * time.Millisecond
)

// strain follows whether a task still needs the memory that a burst has made it take. It goes by real time, not the
// job's clock. Its timer runs only after a burst, so an idle task or a trickle of rows wakes nothing.
type strain struct {
	timer  *time.Timer // nil while the task is rested
	recent bool        // there has been a burst since the timer was set
}

// noteBurst is told the size of something that the task has had to hold.
func (in *inbox) noteBurst(size int) {
	switch {
	case size <= fewToKeep:
	case in.strain.timer == nil:
		in.strain.timer = time.AfterFunc(restAfter, in.offerRest)
	default:
		in.strain.recent = true
	}
}

func (in *inbox) offerRest() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.mayRest = true
	in.arrived.Signal()
}

func (s *strain) stop() {
	if s.timer != nil {
		s.timer.Stop()
	}
	*s = strain{}
}

// rest drops the working memory of the task and its operator, unless they have needed it lately.
func (t *task) rest() {
	in := t.inbox
	if in.strain.recent {
		in.strain.recent = false
		in.strain.timer.Reset(restAfter)
		return
	}
	in.strain.stop()
	if rester, ok := t.operator.(Rester); ok {
		rester.Rest()
	}
	for _, out := range t.outlets {
		out.hashes, out.shares = nil, nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.joining, in.parts, t.helpers.spare = nil, nil, nil
	for _, l := range in.lanes {
		if len(l.queue) == 0 {
			l.queue = nil
		}
	}
}
