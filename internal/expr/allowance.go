package expr

import "sync/atomic"

// MaxCompiled is how many bytes the calls of one job keep of what they compile from their arguments.
const MaxCompiled = 256 << 20

// Allowance is memory that several goroutines draw on. A nil Allowance has no end.
type Allowance struct{ left atomic.Int64 }

// NewAllowance returns an allowance of some bytes.
func NewAllowance(bytes int) *Allowance {
	a := new(Allowance)
	a.left.Store(int64(bytes))
	return a
}

// Take takes some bytes if they are left, and reports whether they were. A negative number gives bytes back.
func (a *Allowance) Take(bytes int) bool {
	if a == nil || bytes == 0 {
		return true
	}
	for {
		left := a.left.Load()
		if int64(bytes) > left {
			return false
		}
		if a.left.CompareAndSwap(left, left-int64(bytes)) {
			return true
		}
	}
}
