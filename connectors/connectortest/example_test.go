package connectortest_test

import (
	"testing"

	"github.com/freshet-sql/freshet/connectors/connectortest"
	"github.com/freshet-sql/freshet/connectors/filesystem"
)

// This is the body of a test for a connector that can read what it has written.
func ExampleRun() {
	_ = func(t *testing.T) {
		connectortest.Run(t, connectortest.Subject{
			Connector: filesystem.Connector(),
			NewStore: func(t *testing.T) connectortest.Store {
				return connectortest.Store{Options: map[string]string{"path": t.TempDir(), "format": "json"}}
			},
		})
	}
}
