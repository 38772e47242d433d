package freshettest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/quote"
	"github.com/freshet-sql/freshet/internal/types"
)

func spellRow(row Row, columns []changelog.Field) string {
	values := make([]string, len(row))
	for i, value := range row {
		values[i] = spell(value, columns[i].Type)
	}
	return "(" + strings.Join(values, ", ") + ")"
}

func spellKey(row Row, columns []changelog.Field, key []string) string {
	row = slices.Clone(row)
	for i, column := range columns {
		if !slices.Contains(key, column.Name) {
			row[i] = nil
		}
	}
	return spellRow(row, columns)
}

// spell writes a value so that no other of its type looks the same.
func spell(value any, t changelog.Type) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case bool:
		return strings.ToUpper(strconv.FormatBool(value))
	case string:
		return quote.Text(value)
	case []byte:
		return fmt.Sprintf("x'%x'", value)
	case float64:
		if t.ID == changelog.TypeFloat {
			return strconv.FormatFloat(value, 'f', -1, 32)
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		if t.ID == changelog.TypeDate {
			return value.Format(time.DateOnly)
		}
		return value.Format(time.DateTime + ".999999999")
	case Row:
		return spellRow(value, t.Fields)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = spell(item, types.Element(t))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[any]any:
		var entries []changelog.Entry
		for key, item := range value {
			entries = append(entries, changelog.Entry{Key: key, Value: item})
		}
		return spellEntries(entries, t)
	case []changelog.Entry:
		return spellEntries(value, t)
	}
	return fmt.Sprint(value)
}

func spellEntries(entries []changelog.Entry, t changelog.Type) string {
	keyType, valueType := types.Entry(t)
	spelt := make([]string, len(entries))
	for i, entry := range entries {
		spelt[i] = spell(entry.Key, keyType) + ": " + spell(entry.Value, valueType)
	}
	slices.Sort(spelt)
	return "{" + strings.Join(spelt, ", ") + "}"
}
