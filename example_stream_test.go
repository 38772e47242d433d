package freshet_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
	"github.com/freshet-sql/freshet/timeattr"
)

func ExampleWriter_InsertFrom() {
	type Sale struct {
		Units  int
		SoldAt time.Time
	}
	ctx, noon := context.Background(), time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()

	table, err := freshet.CreateTable[Sale](ctx, engine, "sales", freshet.TableSpec{EventTime: "sold_at", Delay: 5 * time.Second})
	check(err)
	hourly, err := freshet.Query[int](ctx, engine, `
		SELECT SUM(units) FROM TUMBLE(TABLE sales, DESCRIPTOR(sold_at), INTERVAL '1' HOUR) GROUP BY window_start, window_end`)
	check(err)

	sales := make(chan Sale)
	go func() {
		_, err := table.InsertFrom(ctx, sales)
		check(err)
		check(table.EndOfInput()) // closing the channel alone would leave the last hour open
	}()
	sales <- Sale{2, noon}
	sales <- Sale{3, noon.Add(time.Minute)}
	sales <- Sale{7, noon.Add(time.Hour)}
	close(sales)

	for change, err := range hourly.Changes() {
		check(err)
		fmt.Println(change.Row)
	}
	// Output:
	// 5
	// 7
}

func ExampleWriter_InsertSeq() {
	type Price struct {
		Item  string
		Cents int
	}
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()

	table, err := freshet.CreateTable[Price](ctx, engine, "prices", freshet.TableSpec{PrimaryKey: []string{"item"}})
	check(err)
	_, err = table.InsertSeq(ctx, slices.Values([]Price{{"tea", 250}, {"jam", 400}, {"tea", 275}}))
	check(err)
	check(table.EndOfInput())

	prices, err := freshet.Query[Price](ctx, engine, `SELECT * FROM prices WHERE cents < 300`)
	check(err)
	for change, err := range prices.Changes() {
		check(err)
		fmt.Println(change.Row)
	}
	// Output: {tea 275}
}

func ExampleResult_SendTo() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()

	result, err := freshet.Query[int](ctx, engine, `SELECT SUM(n) FROM (VALUES (1), (2)) AS t (n)`)
	check(err)
	changes, outcome := make(chan changelog.Change[int]), make(chan error, 1)
	go func() { outcome <- result.SendTo(ctx, changes) }()
	for change := range changes {
		fmt.Println(change.Kind, change.Row)
	}
	check(<-outcome)
	// Output:
	// +I 1
	// -U 1
	// +U 3
}

// Two keyed inputs and an event timer find the orders that are not paid in time, and a window counts them.
func ExampleEngine_CreateProcess() {
	type Event struct {
		OrderID string
		At      time.Time `sql:"ts"`
	}
	ctx, noon := context.Background(), time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	orders, err := freshet.CreateTable[Event](ctx, engine, "orders", freshet.TableSpec{EventTime: "ts"})
	check(err)
	payments, err := freshet.CreateTable[Event](ctx, engine, "payments", freshet.TableSpec{EventTime: "ts"})
	check(err)

	check(engine.CreateProcess(ctx, "unpaid", process.Define(func(f *process.Function[string, Event]) {
		f.EventTimeColumn("ts")
		paid := state.NewValue[time.Time](f, "paid")
		deadlines := f.OnEventTimer(func(id string, deadline time.Time) error {
			if at, found := paid.Get(); !found || at.After(deadline) {
				f.Emit(Event{id, deadline})
			}
			paid.Clear()
			return nil
		})
		process.OnRow(f, process.KeyBy("orders", "order_id"), func(_ string, order Event) error {
			deadlines.Set(order.At.Add(15 * time.Minute))
			return nil
		})
		process.OnRow(f, process.KeyBy("payments", "order_id"), func(_ string, payment Event) error {
			paid.Set(payment.At)
			return nil
		})
	})))
	hourly, err := freshet.Query[string](ctx, engine, `
		SELECT LISTAGG(order_id) FROM TUMBLE(TABLE unpaid, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end`)
	check(err)

	check(orders.Insert(ctx, Event{"a", noon}, Event{"b", noon.Add(time.Minute)}, Event{"c", noon.Add(2 * time.Minute)}))
	check(payments.Insert(ctx, Event{"b", noon.Add(5 * time.Minute)}, Event{"c", noon.Add(40 * time.Minute)}))
	check(orders.EndOfInput())
	check(payments.EndOfInput())
	for change, err := range hourly.Changes() {
		check(err)
		fmt.Println(change.Row)
	}
	// Output: a,c
}

// A control stream changes the rules of every instance while the query runs.
func ExampleEngine_CreateProcess_broadcast() {
	type Rule struct {
		Name string
		Over int
	}
	type Payment struct {
		Card  string
		Cents int
	}
	type Alert struct{ Card, Rule string }
	ctx := context.Background()
	engine, err := freshet.Open(freshet.Set("parallelism.default", "4"))
	check(err)
	rules, err := freshet.CreateTable[Rule](ctx, engine, "rules", freshet.TableSpec{PrimaryKey: []string{"name"}})
	check(err)
	payments, err := freshet.CreateTable[Payment](ctx, engine, "payments", freshet.TableSpec{})
	check(err)

	check(engine.CreateProcess(ctx, "alerts", process.Define(func(f *process.Function[string, Alert]) {
		limits, spent := state.NewBroadcastMap[string, int](f, "limits"), state.NewValue[int](f, "spent")
		process.OnBroadcast(f, "rules", func(change changelog.Change[Rule]) error {
			if change.Kind.Retracts() {
				limits.Delete(change.Row.Name)
			} else {
				limits.Set(change.Row.Name, change.Row.Over)
			}
			return nil
		})
		process.OnRow(f, process.KeyBy("payments", "card"), func(card string, payment Payment) error {
			total, _ := spent.Get()
			spent.Set(total + payment.Cents)
			for rule, limit := range limits.All() {
				if total+payment.Cents > limit {
					f.Emit(Alert{card, rule})
				}
			}
			return nil
		})
	})))
	alerts, err := freshet.Query[Alert](ctx, engine, `SELECT * FROM alerts`)
	check(err)

	check(payments.Insert(ctx, Payment{"visa", 900}))
	check(engine.Flush(ctx))
	check(rules.Insert(ctx, Rule{"big spender", 500}))
	check(engine.Flush(ctx))
	check(payments.Insert(ctx, Payment{"visa", 1}, Payment{"amex", 1}))
	check(engine.Shutdown(ctx))
	for change, err := range alerts.Changes() {
		check(err)
		fmt.Println(change.Row)
	}
	// Output: {visa big spender}
}

// A list and a processing timer gather each user's mentions into one mail a minute.
func ExampleEngine_CreateProcess_processingTime() {
	type Mention struct{ Who, By string }
	type Mail struct {
		Who string
		By  []string
	}
	ctx, clock := context.Background(), timeattr.NewManualClock(time.Now())
	engine, err := freshet.Open(freshet.WithClock(clock))
	check(err)
	defer func() { check(engine.Close()) }()
	mentions, err := freshet.CreateTable[Mention](ctx, engine, "mentions", freshet.TableSpec{})
	check(err)

	check(engine.CreateProcess(ctx, "mails", process.Define(func(f *process.Function[string, Mail]) {
		waiting := state.NewList[string](f, "waiting")
		timers := f.OnProcessingTimer(func(who string, _ time.Time) error {
			f.Emit(Mail{who, slices.Collect(waiting.All())})
			waiting.Clear()
			return nil
		})
		process.OnRow(f, process.KeyBy("SELECT * FROM mentions WHERE who <> `by`", "who"), func(_ string, mention Mention) error {
			if waiting.Append(mention.By); waiting.Len() == 1 {
				timers.Set(f.Now().Add(time.Minute))
			}
			return nil
		})
	})))
	mails, err := freshet.Query[Mail](ctx, engine, `SELECT * FROM mails`)
	check(err)

	check(mentions.Insert(ctx, Mention{"ann", "bob"}, Mention{"ann", "ann"}, Mention{"ann", "cy"}))
	check(engine.Flush(ctx))
	clock.Advance(time.Minute)
	for change, err := range mails.Changes() {
		check(err)
		fmt.Println(change.Row)
		break
	}
	// Output: {ann [bob cy]}
}
