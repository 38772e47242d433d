//go:build unix

package testserver

import (
	"sync"
	"testing"
)

// Shared is one server for all the tests of a package, started by the first that needs it:
//
//	var server = testserver.Shared{Start: testserver.MySQL}
//
//	func TestMain(m *testing.M) {
//		defer server.Close()
//		m.Run()
//	}
type Shared struct {
	Start func() (*Server, error)

	once   sync.Once
	server *Server
	err    error
}

// Get returns the server, or fails the test.
func (s *Shared) Get(t testing.TB) *Server {
	t.Helper()
	s.once.Do(func() { s.server, s.err = s.Start() })
	if s.err != nil {
		t.Fatal(s.err)
	}
	return s.server
}

// Close ends the server, if it was started.
func (s *Shared) Close() {
	if s.server != nil {
		_ = s.server.Close()
	}
}
