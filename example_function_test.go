package freshet_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

func printChanges(engine *freshet.Engine, sql string) {
	result, err := freshet.Query[changelog.Row](context.Background(), engine, sql)
	check(err)
	for change, err := range result.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
}

func ExampleRegisterScalar() {
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()

	check(freshet.RegisterScalar(engine, "unescape", url.QueryUnescape, freshet.Deterministic()))
	printChanges(engine, `SELECT unescape(q) FROM (VALUES ('caf%C3%A9+au+lait'), (NULL)) AS searches (q)`)
	// Output:
	// +I [café au lait]
	// +I [<nil>]
}

func ExampleRegisterTableFunction() {
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()

	check(freshet.RegisterTableFunction(engine, "words", strings.FieldsSeq))
	printChanges(engine, `
		SELECT id, word
		FROM (VALUES (1, 'to be'), (2, '')) AS posts (id, body)
		LEFT JOIN LATERAL TABLE(words(body)) AS w (word) ON TRUE`)
	// Output:
	// +I [1 to]
	// +I [1 be]
	// +I [2 <nil>]
}

type weightedMean struct{ sum, weight float64 }

func (m *weightedMean) Add(x, weight float64)     { m.sum += x * weight; m.weight += weight }
func (m *weightedMean) Result() float64           { return m.sum / m.weight }
func (m *weightedMean) Retract(x, weight float64) { m.Add(x, -weight) }
func (m *weightedMean) Merge(other *weightedMean) { m.sum += other.sum; m.weight += other.weight }

func ExampleRegisterAggregate() {
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()

	check(freshet.RegisterAggregate[weightedMean](engine, "weighted_mean"))
	printChanges(engine, `
		SELECT item, weighted_mean(price, quantity)
		FROM (VALUES ('tea', 2.00, 3), ('tea', 4.00, 1)) AS sales (item, price, quantity)
		GROUP BY item`)
	// Output:
	// +I [tea 2]
	// -U [tea 2]
	// +U [tea 2.5]
}

func ExampleRegisterLookup() {
	type User struct{ Name, Country string }
	directory := map[int64]*User{7: {"Ada", "GB"}}
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()

	findUser := func(_ context.Context, id int64) (*User, error) { return directory[id], nil }
	check(freshet.RegisterLookup(engine, "find_user", findUser, freshet.LookupOptions{Concurrency: 32, CacheSize: 10_000, CacheTTL: time.Minute}))
	check(engine.Exec(context.Background(), `
		CREATE TABLE users (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, country STRING) WITH ('connector' = 'find_user');
		CREATE VIEW orders AS SELECT *, PROCTIME() AS arrived FROM (VALUES ('tea', 7), ('jam', 8)) AS v (item, user_id)`))
	printChanges(engine, `
		SELECT item, name, country
		FROM orders AS o LEFT JOIN users FOR SYSTEM_TIME AS OF o.arrived AS u ON u.id = o.user_id`)
	// Output:
	// +I [tea Ada GB]
	// +I [jam <nil> <nil>]
}
