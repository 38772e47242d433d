package kafka_test

import (
	"maps"
	"testing"

	"github.com/freshet-sql/freshet/connectors/connectortest"
	"github.com/freshet-sql/freshet/connectors/kafka"
)

func contractStore(own map[string]string) func(*testing.T) connectortest.Store {
	return func(t *testing.T) connectortest.Store {
		options := map[string]string{
			"topic": "in", "properties.bootstrap.servers": newBroker(t, 2).address(), "value.format": "json", "scan.bounded.mode": "latest-offset",
		}
		maps.Copy(options, own)
		return connectortest.Store{Options: options, TwoPhaseOptions: map[string]string{"sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": "test"}}
	}
}

func TestContracts(t *testing.T) {
	t.Parallel()
	connectortest.Run(t, connectortest.Subject{Connector: kafka.Connector(), NewStore: contractStore(map[string]string{"scan.startup.mode": "earliest-offset"})})
}

func TestUpsertContracts(t *testing.T) {
	t.Parallel()
	connectortest.Run(t, connectortest.Subject{Connector: kafka.UpsertConnector(), Keyed: true, NewStore: contractStore(map[string]string{"key.format": "json"})})
}
