package freshet_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

const shopTables = `
	CREATE TABLE orders (id INT, customer INT, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
	CREATE TABLE refunds (id INT, customer INT, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
	CREATE TABLE customers (id INT PRIMARY KEY NOT ENFORCED, city STRING);
	CREATE TABLE archive (id INT, amount INT) WITH ('retention' = 'all');`

func planOf(t *testing.T, engine *freshet.Engine, sql string, args ...any) string {
	t.Helper()
	lines := changes(t, query(t, engine, "EXPLAIN "+sql, args...))
	require.Len(t, lines, 1)
	return lines[0]
}

func TestTableHasThePlanOfItsSQL(t *testing.T) {
	engine := open(t, shopTables)
	orders, refunds, customers := freshet.From("orders"), freshet.From("refunds"), freshet.From("customers")
	const bounds, counted, on = "window_start, window_end", "window_end, COUNT(*) AS n", "customer = customers.id"
	windowed := func(call string) string { return "SELECT " + counted + " FROM " + call + " GROUP BY " + bounds }
	joined := func(join string) string { return "SELECT * FROM orders " + join + " customers ON " + on }
	for name, c := range map[string]struct {
		built any
		sql   string
	}{
		"from":      {orders, "SELECT * FROM orders"},
		"qualified": {freshet.From("default_database.`orders`").Select("orders.id"), "SELECT id FROM orders"},
		"select":    {orders.Select("id, amount * ? AS twice -- gross", 2), "SELECT id, amount * 2 AS twice FROM orders"},
		"distinct":  {orders.Select("DISTINCT customer"), "SELECT DISTINCT customer FROM orders"},
		"filters": {
			orders.Filter("id = ? OR id > ?", 1, 7).Filter("amount > ?", 2).Select("id + ? AS n", 3),
			"SELECT id + 3 AS n FROM orders WHERE (id = 1 OR id > 7) AND amount > 2",
		},
		"total": {orders.Select("SUM(amount) AS s"), "SELECT SUM(amount) AS s FROM orders"},
		"group and having": {
			orders.Filter("id > 0").GroupBy("customer / ?", 10).Select("customer / ? AS c, SUM(amount) AS s", 10).Filter("s > 5"),
			"SELECT customer / 10 AS c, SUM(amount) AS s FROM orders WHERE id > 0 GROUP BY customer / 10 HAVING SUM(amount) > 5",
		},
		"top": {
			orders.Select("id, ROW_NUMBER() OVER (ORDER BY amount DESC) AS place").Filter("place <= ?", 3),
			"SELECT id, ROW_NUMBER() OVER (ORDER BY amount DESC) AS place FROM orders QUALIFY place <= 3",
		},
		"tumble": {
			orders.Tumble("ts", time.Minute).GroupBy(bounds).Select(counted),
			windowed("TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)"),
		},
		"hop": {
			orders.Hop("ts", time.Minute, time.Hour).GroupBy(bounds).Select(counted),
			windowed("HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '1' HOUR)"),
		},
		"cumulate": {
			orders.Cumulate("ts", time.Minute, time.Hour).GroupBy(bounds).Select(counted),
			windowed("CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '1' HOUR)"),
		},
		"session": {
			orders.Session("ts", time.Minute, "customer", "id").GroupBy(bounds + ", customer, id").Select(counted),
			windowed("SESSION(TABLE orders PARTITION BY (customer, id), DESCRIPTOR(ts), INTERVAL '1' MINUTE)") + ", customer, id",
		},
		"join":       {orders.Join(customers, on), joined("JOIN")},
		"left join":  {orders.LeftJoin(customers, on), joined("LEFT JOIN")},
		"right join": {orders.RightJoin(customers, on), joined("RIGHT JOIN")},
		"full join":  {orders.FullJoin(customers, on), joined("FULL JOIN")},
		"filters before and after an outer join": {
			orders.Filter("amount > 1").FullJoin(customers.Filter("city <> ''"), on).Filter("orders.id IS NULL").Select("customers.id"),
			`SELECT c.id FROM (SELECT * FROM orders WHERE amount > 1) o
			 FULL JOIN (SELECT * FROM customers WHERE city <> '') c ON customer = c.id WHERE o.id IS NULL`,
		},
		"three tables": {
			orders.As("a").Join(orders.As("b"), "a.id = b.id").Join(customers, "b.customer = customers.id").Select("a.id, city"),
			"SELECT a.id, city FROM orders a JOIN orders b ON a.id = b.id JOIN customers ON b.customer = customers.id",
		},
		"a join on the right": {
			refunds.LeftJoin(orders.Join(customers, on), "refunds.id = orders.id").Select("refunds.id, city"),
			"SELECT refunds.id, city FROM refunds LEFT JOIN (orders JOIN customers ON " + on + ") ON refunds.id = orders.id",
		},
		"interval join": {
			orders.Join(refunds, "orders.id = refunds.id AND refunds.ts BETWEEN orders.ts AND orders.ts + ?", time.Hour).Select("orders.id"),
			"SELECT o.id FROM orders o JOIN refunds r ON o.id = r.id AND r.ts BETWEEN o.ts AND o.ts + INTERVAL '1' HOUR",
		},
		"unions": {
			orders.Union(refunds).UnionAll(orders.UnionAll(refunds)),
			"TABLE orders UNION TABLE refunds UNION ALL (TABLE orders UNION ALL TABLE refunds)",
		},
		"insert": {
			orders.Select("amount, id").InsertInto("archive", "amount", "id"),
			"INSERT INTO archive (amount, id) SELECT amount, id FROM orders",
		},
		"insert of a union": {
			orders.Select("id, amount").UnionAll(refunds.Select("id, amount")).InsertInto("archive"),
			"INSERT INTO archive SELECT id, amount FROM orders UNION ALL SELECT id, amount FROM refunds",
		},
		"from SQL": {
			freshet.FromSQL("SELECT id FROM ? WHERE amount > ? -- large", orders.Filter("id > ?", 1), 9).Filter("id < ?", 5),
			"SELECT id FROM orders WHERE id > 1 AND amount > 9 AND id < 5",
		},
		"a table in an expression": {
			orders.Filter("id IN ?", refunds.Select("id")), "SELECT * FROM orders WHERE id IN (SELECT id FROM refunds)",
		},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, planOf(t, engine, c.sql), planOf(t, engine, "?", c.built)) })
	}
}

func TestTableRunsAsAJobAViewAndAQuery(t *testing.T) {
	engine := open(t, shopTables)
	large := freshet.From("orders").Filter("amount > ?", 10).Select("id, amount")
	_, err := engine.Submit(t.Context(), "archiving", "?", large.InsertInto("archive"))
	require.NoError(t, err)
	require.NoError(t, engine.Exec(t.Context(), "?", freshet.FromSQL("VALUES (?, ?)", 9, 100).InsertInto("archive")))
	require.NoError(t, engine.Exec(t.Context(), "CREATE VIEW ? AS ?", freshet.Name("raised"), freshet.From("archive").Select("amount + ? AS n", 1)))
	f := follow(t, engine, "SELECT n * ? FROM ? WHERE n < ?", 2, freshet.From("raised").Filter("n <> ?", 31), 1000)
	f.expect("+I [202]")

	now := time.Unix(0, 0)
	require.NoError(t, writer(t, engine, "orders").Insert(t.Context(), row{1, 1, 10, now}, row{2, 1, 20, now}, row{3, 1, 30, now}))
	f.expect("+I [42]")
}

func TestTableKeepsNamesAndValuesFromBeingSQL(t *testing.T) {
	const table, column, value = freshet.Name("t; DROP TABLE x --"), freshet.Name("`a`, ? %s.b"), "' OR TRUE --"
	engine := open(t, "")
	require.NoError(t, engine.Exec(t.Context(), "CREATE VIEW ? (?) AS VALUES (?), ('other')", table, column, value))
	picked := freshet.From(string(table)).As(string(column)).Filter("?.? = ? AND '?' <> ''", column, column, value).Select("??", column, table)
	result := query(t, engine, "?", picked)
	require.Equal(t, string(table), result.Columns()[0].Name)
	require.Equal(t, []string{"+I [" + value + "]"}, changes(t, result))
}

func TestTableIsImmutable(t *testing.T) {
	engine, ids := open(t, ""), []int{1, 2}
	base := freshet.FromSQL("SELECT * FROM UNNEST(?) AS t (n)", ids).Filter("n > 0")
	one, two := base.Filter("n = 1"), base.Filter("n = 2")
	ids[0] = 7
	require.Equal(t, []string{"+I [1]"}, changes(t, query(t, engine, "?", one)))
	require.Equal(t, []string{"+I [2]"}, changes(t, query(t, engine, "?", two)))
}

func TestTableErrorsNameTheStep(t *testing.T) {
	engine, orders := open(t, shopTables), freshet.From("orders")
	step := func(n int, method string) string { return fmt.Sprintf(`step %d (%s) of From("orders"): `, n, method) }
	doubled := orders
	for range 64 {
		doubled = doubled.UnionAll(doubled)
	}
	for _, c := range []struct {
		built       any
		class       error
		step, cause string
	}{
		{
			orders.Select("id, amount").Filter("id > ? AND amont > 1", 1).Select("id"), freshet.ErrInvalid, step(3, "Filter"),
			"line 1, column 12: unknown column \"amont\"; did you mean \"amount\"?\nid > ? AND amont > 1\n           ^",
		},
		{orders.Join(freshet.From("custmers"), "TRUE"), freshet.ErrInvalid, `step 1 (From) of From("custmers"): `, "did you mean"},
		{freshet.From("a..b"), freshet.ErrInvalid, `step 1 (From) of From("a..b"): `, "cannot be empty"},
		{freshet.FromSQL("DROP TABLE orders"), freshet.ErrInvalid, `step 1 (FromSQL) of FromSQL("DROP TABLE orders"): `, "one query"},
		{freshet.FromSQL("TABLE orders;").InsertInto("refunds"), freshet.ErrSyntax, `step 1 (FromSQL)`, `unexpected ";"`},
		{orders.Filter("id >").Select("+"), freshet.ErrSyntax, step(2, "Filter"), "column 5: unexpected end"},
		{orders.Filter(" "), freshet.ErrSyntax, step(2, "Filter"), "needs one condition"},
		{orders.Filter("id = 'a"), freshet.ErrSyntax, step(2, "Filter"), "no closing"},
		{orders.Filter("TRUE) OR (TRUE"), freshet.ErrSyntax, step(2, "Filter"), `unexpected ")"`},
		{orders.Filter("TRUE GROUP BY id"), freshet.ErrInvalid, step(2, "Filter"), "one condition"},
		{orders.Select("id FROM refunds UNION SELECT id"), freshet.ErrInvalid, step(2, "Select"), "a select list"},
		{orders.GroupBy("id HAVING TRUE").Select("id"), freshet.ErrInvalid, step(2, "GroupBy"), "a list of keys"},
		{orders.GroupBy("id").Select("amount"), freshet.ErrInvalid, step(3, "Select"), "amount"},
		{orders.Filter("id = ?"), freshet.ErrInvalid, step(2, "Filter"), "1 parameters, but 0 values"},
		{orders.Filter("id = ?", func() {}), freshet.ErrBadValue, step(2, "Filter"), "no SQL type"},
		{orders.Filter("id = ?", freshet.AsUpsert), freshet.ErrInvalid, step(2, "Filter"), "the call that runs"},
		{orders.As(""), freshet.ErrInvalid, step(2, "As"), "cannot be empty"},
		{orders.Tumble("id", time.Second), freshet.ErrInvalid, step(2, "Tumble"), "time attribute"},
		{orders.Hop("ts", 0, time.Second), freshet.ErrInvalid, step(2, "Hop"), "SLIDE"},
		{orders.Union(orders.Select("id")), freshet.ErrInvalid, step(2, "Union"), "column counts"},
		{orders.Join(freshet.Table{}, "TRUE"), freshet.ErrInvalid, step(2, "Join"), "empty"},
		{orders.InsertInto("archive"), freshet.ErrInvalid, step(2, "InsertInto"), "takes 2 columns"},
		{doubled, freshet.ErrLimit, "step ", "16 MiB"},
		{freshet.Table{}.Select("1"), freshet.ErrInvalid, "Select: ", "empty"},
		{freshet.Insert{}, freshet.ErrInvalid, "line 1, column 9: ", "empty"},
		{orders.GroupBy("id"), freshet.ErrInvalid, "line 1, column 9: ", "needs a Select"},
	} {
		_, err := freshet.Query[string](t.Context(), engine, "EXPLAIN ?", c.built)
		require.ErrorIs(t, err, c.class, c.cause)
		require.Regexp(t, `^\Q`+c.step+`\E`, err.Error())
		require.ErrorContains(t, err, c.cause)
	}
}

func TestErrorsAfterATableKeepTheirPlace(t *testing.T) {
	_, err := freshet.Query[row](t.Context(), open(t, shopTables), "SELECT * FROM ? WHERE oops", freshet.From("orders"))
	require.EqualError(t, err, "line 1, column 23: unknown column \"oops\"\nSELECT * FROM ? WHERE oops\n                      ^")
}
