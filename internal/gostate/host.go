package gostate

import "iter"

// Host is the instance of a function that keeps some state.
type Host interface {
	// AddStore declares a piece of state: one for each key, or with broadcast one for them all.
	AddStore(name, layout string, broadcast bool) Store
	// Fail records what is wrong with a call, unless err is nil, and reports whether it did.
	Fail(err error) bool
}

// Store keeps the entries of the current key, in the order in which they were last put. It copies
// the strings that it is given, and those that it returns stay valid for good.
type Store interface {
	Len() int
	Last() (item, value string, found bool)
	Get(item string) (value string, found bool)
	Put(item, value string)
	Delete(item string)
	Clear()
	// All yields the entries as they are when the loop starts, so the loop may change them.
	All() iter.Seq2[string, string]
}

// Owner carries a [Host] through public interfaces, where it is opaque. A type becomes one by embedding a [Handle].
type Owner interface{ stateHost() Host }

// Handle implements [Owner].
type Handle struct{ host Host }

// NewHandle wraps a host.
func NewHandle(host Host) Handle { return Handle{host} }

func (h Handle) stateHost() Host { return h.host }

// HostOf unwraps a host.
func HostOf(owner Owner) Host { return owner.stateHost() }
