package dataflow

import "github.com/freshet-sql/freshet/internal/vec"

// Reteller is a [Keeper] whose state holds its whole output.
type Reteller interface {
	// Retell emits as inserts the rows that all its changes so far add up to, and changes no state.
	// It comes between [Keeper.Restore] and [Opener.Open].
	Retell() error
}

// Forgetter is a [Reteller] that may have let go of rows which are still part of its output.
type Forgetter interface{ HasForgotten() bool }

// Retainer is a [Source] that may still have every row that it has given and not retracted.
// If so, it must honour [Feed.Retelling].
type Retainer interface{ RetainsAll() bool }

// retelling is a task's part in filling the job's sink anew.
type retelling struct {
	// outlets are those that lead to the sink by way of the tail. Other stages have had the rows already.
	outlets []*outlet
	// feeds means that the rows start here, and under way that what it emits now is retold.
	feeds, underWay bool
}

// inTail reports whether the stage needs none of the state that it had to make a view's rows from its input.
func (s *Stage) inTail() bool {
	return s.Source == nil && (s.Shape == nil || s.Paces || s.Shape.Tail != "")
}

// Retell has the sink of a restored job start with all the rows of its result. The sink, and the stages between it
// and the nearest state or sources, must be empty. If one of those cannot tell its rows again, Retell returns that
// stage, and changes nothing.
func (j *Job) Retell() (unable *Stage) {
	j.restoring.Lock()
	defer j.restoring.Unlock()
	tail := map[*Stage]bool{}
	reached := map[*Stage]bool{j.tasks[len(j.tasks)-1].stage: true}
	inboxes := map[*inbox]bool{}
	for i := len(j.tasks) - 1; i >= 0; i-- {
		switch t := j.tasks[i]; {
		case !reached[t.stage]:
		case t.stage.inTail():
			tail[t.stage], inboxes[t.inbox] = true, true
			for _, edge := range t.stage.Inputs {
				reached[edge.From] = true
			}
		case !t.canRetell():
			return t.stage
		}
	}
	for _, t := range j.tasks {
		t.retelling.feeds = reached[t.stage] && !tail[t.stage]
		for _, out := range t.outlets {
			if inboxes[out.lanes[0].inbox] {
				t.retelling.outlets = append(t.retelling.outlets, out)
			}
		}
		if _, ended := t.operator.(finished); ended && tail[t.stage] {
			t.operator = intake{&Context{t}} // it gave its rows their watermark, and has only to pass them on
		}
	}
	return nil
}

func (t *task) canRetell() bool {
	if source, ok := t.stage.Source.(Retainer); ok {
		return source.RetainsAll()
	}
	_, retells := t.operator.(Reteller)
	forgetter, forgets := t.operator.(Forgetter)
	return retells && (!forgets || !forgetter.HasForgotten())
}

// retellOwn has the operator tell its output again, if it is to.
func (t *task) retellOwn() error {
	if reteller, ok := t.operator.(Reteller); ok && t.retelling.feeds {
		return t.retell(reteller.Retell)
	}
	return nil
}

// retell sends what emit emits to the tail alone.
func (t *task) retell(emit func() error) error {
	t.retelling.underWay = true
	defer func() { t.retelling.underWay = false }()
	return emit()
}

// route returns where the operator's rows go now, and as what.
func (t *task) route() ([]*outlet, messageKind) {
	if t.retelling.underWay {
		return t.retelling.outlets, retoldMessage
	}
	return t.outlets, batchMessage
}

// Retelling reports whether a job that has resumed wants the rows from before its checkpoint, by [Feed.Retell].
// It may be called at any time.
func (f *Feed) Retelling() bool { return f.task.retelling.feeds }

// Retell queues inserts that the job has had before. They must come before any other rows.
func (f *Feed) Retell(batch *vec.Batch) {
	if batch.Len > 0 {
		f.push(message{kind: retoldMessage, batch: batch})
	}
}
