package jsonfmt

import (
	"math"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// metadata is a member of a change message that a METADATA column can hold.
type metadata struct {
	key  string
	path string // names of members, with dots between them
	t    types.Type
	// unit is the microseconds that a timestamp counts in.
	unit int64
}

func textAt(key, path string) metadata { return metadata{key: key, path: path, t: types.String} }

func timeAt(key, path string, unit int64) metadata {
	return metadata{key: key, path: path, t: types.TimestampLTZ(3), unit: unit}
}

// schemaMember is the one member of a Debezium message that lies outside its payload.
const schemaMember = "schema"

func debeziumMetadata() []metadata {
	return []metadata{
		textAt("schema", schemaMember),
		timeAt("ingestion-timestamp", "ts_ms", datetime.Millisecond),
		timeAt("source.timestamp", "source.ts_ms", datetime.Millisecond),
		textAt("source.database", "source.db"),
		textAt("source.schema", "source.schema"),
		textAt("source.table", "source.table"),
		{key: "source.properties", path: "source", t: types.Map(types.String, types.String)},
	}
}

func canalMetadata() []metadata {
	return []metadata{
		textAt("database", "database"),
		textAt("table", "table"),
		{key: "sql-type", path: "sqlType", t: types.Map(types.String, types.Int)},
		{key: "pk-names", path: "pkNames", t: types.Array(types.String)},
		timeAt("ingestion-timestamp", "ts", datetime.Millisecond),
		timeAt("event-timestamp", "es", datetime.Millisecond),
	}
}

func maxwellMetadata() []metadata {
	return []metadata{
		textAt("database", "database"),
		textAt("table", "table"),
		{key: "primary-key-columns", path: "primary_key_columns", t: types.Array(types.String)},
		timeAt("ingestion-timestamp", "ts", datetime.Second),
	}
}

func describe(offered []metadata) (fields []changelog.Field) {
	for _, m := range offered {
		fields = append(fields, changelog.Field{Name: m.key, Type: m.t})
	}
	return fields
}

type metadataReader struct {
	path []string
	node *node
	unit int64
}

func newMetadataReader(m metadata, wrapped bool) metadataReader {
	if wrapped && m.path != schemaMember {
		m.path = "payload." + m.path
	}
	if m.unit != 0 {
		m.t = types.BigInt
	}
	return metadataReader{path: strings.Split(m.path, "."), node: newNode(m.t, m.key), unit: m.unit}
}

// read returns the member of the well-formed record at an offset, or NULL if it has none.
func (m *metadataReader) read(p *parser, record int) vec.Value {
	defer p.seek(record)()
	for i := range m.path {
		var at [1]int
		if p.locate(m.path[i:i+1], at[:]) != nil || at[0] == absent {
			return vec.Null
		}
		p.at = at[0]
	}
	value := p.value(m.node)
	if m.unit == 0 || value.IsNull() {
		return value
	}
	if n := value.Int(); n > math.MaxInt64/m.unit || n < math.MinInt64/m.unit {
		return p.bad(m.node, diag.Errorf(diag.ErrBadValue, "%d is out of range for a timestamp", n))
	}
	return vec.IntValue(value.Int() * m.unit)
}
