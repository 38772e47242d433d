package filesystem_test

import (
	"testing"

	"github.com/freshet-sql/freshet/connectors/connectortest"
	"github.com/freshet-sql/freshet/connectors/filesystem"
)

func TestContracts(t *testing.T) {
	for _, format := range []string{"json", "debezium-json"} {
		t.Run(format, func(t *testing.T) {
			connectortest.Run(t, connectortest.Subject{
				Connector: filesystem.Connector(),
				NewStore: func(t *testing.T) connectortest.Store {
					return connectortest.Store{Options: map[string]string{"path": t.TempDir(), "format": format}}
				},
			})
		})
	}
}
