package jdbc

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// rowReader moves rows of some columns into batches.
type rowReader struct {
	cells   []*cell
	targets []any
	types   []changelog.Type
}

func newRowReader(columns []*column) *rowReader {
	r := &rowReader{cells: pick(columns, newCell), types: pick(columns, func(c *column) changelog.Type { return c.Type })}
	if r.targets = pick(r.cells, func(c *cell) any { return c }); len(columns) == 0 {
		r.targets = []any{new(int64)}
	}
	return r
}

// read returns up to limit rows, and fewer only at the end.
func (r *rowReader) read(rows *sql.Rows, capacity, limit int) (*vec.Batch, error) {
	batch := vec.NewBatch(r.types, capacity)
	for i, c := range r.cells {
		c.into = batch.Columns[i]
	}
	for batch.Len < limit && rows.Next() {
		if err := rows.Scan(r.targets...); err != nil {
			if bad, ok := errors.AsType[badCell](err); ok {
				return nil, bad.error
			}
			return nil, err
		}
		batch.Len++
	}
	return batch, rows.Err()
}

// badCell carries an error past the words that database/sql adds.
type badCell struct{ error }

// cell appends the values of a column to a vector.
type cell struct {
	*column
	reader *sqldb.Reader
	text   func(string) (vec.Value, error)
	into   *vec.Vector
}

func newCell(c *column) *cell {
	r := &cell{column: c, reader: sqldb.NewReader(c.Type, c.zone)}
	switch r.text = r.reader.Text; {
	case c.Type.ID == changelog.TypeArray:
		read := sqldb.PostgresText(c.Type, c.zone)
		r.text = func(text string) (vec.Value, error) { return read(strings.Clone(text)) }
	case c.dialect != mysql:
	case c.typeName == "BIT":
		r.text = r.bits
	case c.class == sqldb.Date || c.class == sqldb.DateTime || c.class == sqldb.Instant:
		r.text = r.mysqlTime
	}
	return r
}

// Scan implements [sql.Scanner].
func (c *cell) Scan(given any) error {
	value, err := c.convert(given)
	if err != nil {
		return badCell{fmt.Errorf("the column %s: %w", diag.Quote(c.Name), err)}
	}
	c.into.Append(value)
	return nil
}

func (c *cell) convert(given any) (vec.Value, error) {
	switch v := given.(type) {
	case nil:
		return vec.Null, nil
	case int64:
		return c.reader.Int(v)
	case uint64:
		return c.reader.Uint(v)
	case float64:
		return c.reader.Float(v)
	case float32:
		return c.reader.Float(float64(v))
	case string:
		return c.text(v)
	case []byte:
		return c.text(vec.View(v))
	case bool:
		if types.IsText(c.Type) {
			return c.reader.Text(fmt.Sprint(v))
		}
		return c.reader.Int(vec.Bit(v))
	case time.Time:
		return c.time(v)
	}
	return vec.Null, diag.Errorf(diag.ErrBadValue, "the driver gave a %T", given)
}

func (c *cell) time(t time.Time) (vec.Value, error) {
	wall := datetime.WallClock(t)
	switch {
	case c.dialect == mysql && t.IsZero():
		return vec.Null, nil
	case c.class == sqldb.Instant && c.dialect != mysql: // whose driver only labels a reading of the clock with a zone
		wall = datetime.Instant(t)
	}
	switch year := wall.Time().Year(); {
	case year < 0 || year > 9999:
		return vec.Null, diag.Errorf(diag.ErrBadValue, "the year %d is not one from 0 to 9999", year)
	case types.IsTimestamp(c.Type) && c.class == sqldb.Instant:
		return c.reader.Instant(wall), nil
	case c.Type.ID == changelog.TypeTimestamp:
		return vec.StampValue(wall, c.Type.Precision), nil
	case c.Type.ID == changelog.TypeDate, c.typeName == "DATE":
		return c.reader.Text(t.Format(time.DateOnly))
	case c.class == sqldb.Time || c.Type.ID == changelog.TypeTime:
		return c.reader.Text(t.Format("15:04:05.999999"))
	case c.class == sqldb.Instant && c.dialect == postgres:
		return c.reader.Text(wall.Time().Format("2006-01-02 15:04:05.999999-07"))
	}
	return c.reader.Text(wall.Time().Format("2006-01-02 15:04:05.999999999"))
}

func (c *cell) mysqlTime(text string) (vec.Value, error) {
	switch {
	case strings.HasPrefix(text, "0000-00-00"):
		return vec.Null, nil
	case c.class == sqldb.Instant && types.IsTimestamp(c.Type):
		return c.reader.UTC(text)
	}
	return c.reader.Text(text)
}

func (c *cell) bits(bytes string) (vec.Value, error) {
	var n uint64
	for i := range len(bytes) {
		n = n<<8 | uint64(bytes[i])
	}
	return c.reader.Uint(n)
}
