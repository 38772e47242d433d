package dataflow

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime"
	"sync"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Stored is a stateful stage as a checkpoint holds it.
type Stored struct {
	Shape              *saved.Shape
	Watermark, Emitted int64
	Finished           bool
	// Read passes on its entries, a run at a time.
	Read func(each func([]saved.Entry) error) error
}

// Restore makes a job that has not started go on from a checkpoint. stored holds its stages by their shapes' IDs.
func (j *Job) Restore(stored map[string]Stored) error {
	j.restoring.Lock()
	defer j.restoring.Unlock()
	if err := context.Cause(j.ctx); err != nil {
		return err
	}
	j.resumed = true
	var loading sync.WaitGroup
	cores, faults := make(chan struct{}, runtime.GOMAXPROCS(0)), make([]error, len(j.tasks))
	for first := 0; first < len(j.tasks); first += j.tasks[first].stage.Parallelism {
		stage := j.tasks[first].stage
		if stage.Shape == nil {
			continue
		}
		if state, ok := stored[stage.Shape.ID]; ok {
			cores <- struct{}{}
			loading.Go(func() {
				defer func() { <-cores }()
				diag.Conclude(func() error { return restore(j.tasks[first:][:stage.Parallelism], state) }, func(err error) { faults[first] = err })
			})
		}
	}
	loading.Wait()
	return cmp.Or(faults...)
}

func restore(instances []*task, stored Stored) (err error) {
	if stored.Finished && len(instances[0].outlets) > 0 {
		// A new operator would emit again what it does at the end of input.
		for _, t := range instances {
			err = errors.Join(err, t.closeOperator())
			t.operator = finished{}
		}
		return err
	}
	loaders := make([]*loader, len(instances))
	for i, t := range instances {
		t.watermark, t.outWatermark = stored.Watermark, stored.Emitted
		loaders[i] = newLoader(t.operator.(Keeper), stored.Shape)
		defer loaders[i].stop()
	}
	var router router
	err = stored.Read(func(run []saved.Entry) error {
		if err := router.share(run, loaders); err != nil {
			return err
		}
		for _, l := range loaders {
			if len(l.run) > 0 && !l.load() && l.err != nil {
				return l.err
			}
		}
		return nil
	})
	for _, l := range loaders {
		if l.stop(); err == nil {
			err = l.err
		}
	}
	return err
}

type finished struct{}

func (finished) Process(int, *vec.Batch) error {
	return errors.New("internal error: rows came after the end of input")
}

// loader runs one instance's Restore as a coroutine, so that a single pass over the entries serves them all.
type loader struct {
	run  []saved.Entry
	next func() (struct{}, bool)
	stop func()
	err  error
}

func newLoader(keeper Keeper, from *saved.Shape) *loader {
	l := &loader{}
	l.next, l.stop = iter.Pull(func(awaitRun func(struct{}) bool) {
		l.err = keeper.Restore(from, func(yield func([]saved.Entry) bool) {
			for awaitRun(struct{}{}) {
				if !yield(l.run) {
					return
				}
			}
		})
	})
	l.load()
	return l
}

// load hands over the run, and reports whether Restore wants more.
func (l *loader) load() bool {
	_, more := l.next()
	return more
}

// router gives each entry to the instance that gets the rows of its group.
type router struct{ key []vec.Value }

func (r *router) share(run []saved.Entry, loaders []*loader) error {
	if len(loaders) == 1 {
		loaders[0].run = run
		return nil
	}
	for _, l := range loaders {
		l.run = l.run[:0]
	}
	for _, entry := range run {
		group := saved.NewReader(entry.Group)
		for r.key = r.key[:0]; group.More(); {
			r.key = append(r.key, group.Value())
		}
		if err := group.Err(); err != nil {
			return err
		}
		receivers := loaders
		if len(r.key) > 0 {
			receivers = loaders[instanceOf(vec.HashValues(r.key), len(loaders)):][:1]
		}
		for _, l := range receivers {
			l.run = append(l.run, entry)
		}
	}
	return nil
}
