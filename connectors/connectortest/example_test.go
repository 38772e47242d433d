package connectortest_test

import (
	"fmt"
	"testing"

	"github.com/freshet-sql/freshet/connectors/connectortest"
	"github.com/freshet-sql/freshet/connectors/filesystem"
)

// This checks a connector that can read what it has written.
func ExampleRun() {
	// This is the body of a test function.
	test := func(t *testing.T) {
		connectortest.Run(t, connectortest.Subject{
			Connector: filesystem.Connector(),
			NewStore: func(t *testing.T) connectortest.Store { // an empty table for each check
				return connectortest.Store{Options: map[string]string{"path": t.TempDir(), "format": "json"}}
			},
		})
	}
	fmt.Println(passes(test))
	// Output: true
}
