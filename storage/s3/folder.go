package s3

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

var errNotLocked = errors.New("the storage must be locked to be changed")

// folder is the [storage.Storage] under one prefix.
type folder struct {
	url     string
	objects objects
	term    time.Duration
	lease   atomic.Pointer[lease] // nil unless locked
}

func (f *folder) String() string { return f.url }

// rest leaves no connection open unless the folder is locked, since then no later call is promised.
func (f *folder) rest() {
	if f.lease.Load() == nil {
		f.objects.rest()
	}
}

func (f *folder) Lock(ctx context.Context) (unlock func() error, _ error) {
	defer f.rest()
	l, err := acquire(ctx, f.objects, f.term)
	if err != nil {
		return nil, err
	}
	f.lease.Store(l)
	ctx, stop := context.WithoutCancel(ctx), make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() { l.renew(ctx, f.term, stop) })
	return sync.OnceValue(func() error {
		defer f.rest()
		close(stop)
		renewing.Wait()
		f.lease.CompareAndSwap(l, nil)
		ctx, cancel := context.WithTimeout(ctx, max(f.term, abortTimeout))
		defer cancel()
		return l.release(ctx)
	}), nil
}

func (f *folder) List(ctx context.Context) ([]string, error) {
	if l := f.lease.Load(); l != nil {
		return l.files(), nil
	}
	defer f.rest()
	if r, _, err := readRecord(ctx, f.objects); err != nil || r.Turn > 0 {
		return r.Files, err
	}
	names, err := f.objects.list(ctx)
	return slices.DeleteFunc(names, isLock), err
}

func (f *folder) Read(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	body, _, err := f.objects.get(ctx, name, offset, length)
	if err != nil {
		f.rest()
		return nil, err
	}
	return download{body, f}, nil
}

type download struct {
	io.ReadCloser
	folder *folder
}

func (d download) Close() error {
	defer d.folder.rest()
	return d.ReadCloser.Close()
}

func (f *folder) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	l := f.lease.Load()
	if l == nil {
		return errNotLocked
	}
	err := f.objects.upload(ctx, name, fill)
	if err == nil {
		err = l.change(ctx, []string{name}, nil)
	}
	if err != nil {
		l.abandon(name)
	}
	return err
}

func (f *folder) Remove(ctx context.Context, names ...string) error {
	l := f.lease.Load()
	if l == nil {
		return errNotLocked
	}
	return l.remove(ctx, names)
}
