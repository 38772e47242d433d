package view

import (
	"context"
	"errors"
	"slices"

	"github.com/freshet-sql/freshet/internal/result"
	"github.com/freshet-sql/freshet/internal/vec"
)

type subscriber struct{ queue *result.Queue }

// Subscription is a view's rows at one moment, and every change after it.
type Subscription struct {
	Rows    *vec.Batch
	Changes *result.Queue
	// Cancel may be called again.
	Cancel func()
}

// Subscribe waits until the view is ready, and follows it until ctx ends.
func (v *View) Subscribe(ctx context.Context, policy result.Policy) (*Subscription, error) {
	s := &subscriber{result.NewQueue(v.Fields, v.Key, policy)}
	var moment *Moment
	for err := ErrLoading; err != nil; moment, err = v.enroll(s) {
		if errors.Is(err, ErrLoading) {
			err = v.Ready(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	defer moment.Release()
	ctx, cancel := context.WithCancel(ctx)
	relax := func() {}
	if policy != result.Fold {
		relax = v.foldNothing()
	}
	context.AfterFunc(ctx, func() {
		s.queue.End(context.Cause(ctx))
		relax()
		v.mu.Lock()
		defer v.mu.Unlock()
		v.subscribers = slices.DeleteFunc(slices.Clone(v.subscribers), func(other *subscriber) bool { return other == s })
	})
	rows, err := moment.all()
	return &Subscription{rows, s.queue, cancel}, err
}

func (v *View) enroll(s *subscriber) (*Moment, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	moment, err := v.hold()
	switch {
	case err != nil:
	case v.finished:
		s.queue.End(nil)
	default:
		v.subscribers = append(slices.Clip(v.subscribers), s)
	}
	return moment, err
}

// foldNothing makes the view show the result of each commit, until the function that it returns is called.
func (v *View) foldNothing() (relax func()) {
	v.timeline.Lock()
	defer v.timeline.Unlock()
	job := v.job
	if job == nil {
		return func() {}
	}
	job.EndEveryCommit(true)
	return func() {
		v.timeline.Lock()
		defer v.timeline.Unlock()
		job.EndEveryCommit(false)
	}
}

func (v *View) endSubscriptions(reason error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range v.subscribers {
		s.queue.End(reason)
	}
	v.subscribers = nil
}

// LiftLimits is [result.Queue.LiftLimit] for every subscription.
func (v *View) LiftLimits() (restore func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var restores []func()
	for _, s := range v.subscribers {
		restores = append(restores, s.queue.LiftLimit())
	}
	return func() {
		for _, restore := range restores {
			restore()
		}
	}
}
