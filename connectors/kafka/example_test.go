package kafka_test

import (
	"context"
	"fmt"
	"log"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/avro"
	"github.com/freshet-sql/freshet/connectors/kafka"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// This writes clicks to a topic in Avro, and reads them back with their offsets. A fake broker stands in for Kafka.
func ExampleConnector() {
	ctx := context.Background()
	broker, err := kfake.NewCluster(kfake.SeedTopics(1, "clicks"))
	check(err)
	defer broker.Close()

	engine, err := freshet.Open(freshet.WithConnectors(kafka.Connector(avro.Formats()...)))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE clicks (url STRING, seq BIGINT METADATA FROM 'offset' VIRTUAL) WITH (
			'connector' = 'kafka', 'topic' = 'clicks', 'format' = 'avro', 'properties.bootstrap.servers' = '%s',
			'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset');
		INSERT INTO clicks VALUES ('/home'), ('/cart')`, broker.ListenAddrs()[0])))

	type Click struct {
		Seq int64
		URL string
	}
	clicks, err := freshet.Query[Click](ctx, engine, `SELECT seq, url FROM clicks`)
	check(err)
	for change, err := range clicks.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output:
	// +I {0 /home}
	// +I {1 /cart}
}

// This keeps an aggregate in a topic, where each record replaces the last with its key.
func ExampleUpsertConnector() {
	ctx := context.Background()
	broker, err := kfake.NewCluster(kfake.SeedTopics(1, "visits"))
	check(err)
	defer broker.Close()

	engine, err := freshet.Open(freshet.WithConnectors(kafka.UpsertConnector()))
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE visits (name STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH (
			'connector' = 'upsert-kafka', 'topic' = 'visits', 'key.format' = 'raw', 'value.format' = 'json',
			'properties.bootstrap.servers' = '%s', 'scan.bounded.mode' = 'latest-offset');
		INSERT INTO visits SELECT name, COUNT(*) FROM (VALUES ('alice'), ('alice')) AS clicks (name) GROUP BY name`, broker.ListenAddrs()[0])))

	type Visits struct {
		Name string
		N    int64
	}
	visits, err := freshet.Query[Visits](ctx, engine, `SELECT * FROM visits`)
	check(err)
	for change, err := range visits.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output:
	// +I {alice 1}
	// -U {alice 1}
	// +U {alice 2}
}
