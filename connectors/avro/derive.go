package avro

import (
	"fmt"

	av "github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/types"
)

// Records are named as Flink names them, so that a registry takes the two programs' schemas for one.
const (
	namespace  = "org.apache.flink.avro.generated"
	recordName = "record"
)

// deriver makes the Avro schema of a SQL type.
type deriver struct {
	// legacy makes a TIMESTAMP an instant in UTC, rather than a local timestamp.
	legacy bool
}

func (d deriver) schema(row types.Type) (*av.Schema, error) {
	root, err := d.node(row, recordName)
	if err != nil {
		return nil, err
	}
	return root.Schema(rawDecimals())
}

func (d deriver) field(f changelog.Field, name string) (av.SchemaNode, error) {
	node, err := d.node(f.Type, name)
	if f.NotNull || node.Type == atype.Null {
		return node, err
	}
	return av.SchemaNode{Type: atype.Union, Branches: []av.SchemaNode{{Type: atype.Null}, node}}, err
}

func (d deriver) node(t types.Type, name string) (av.SchemaNode, error) {
	switch {
	case t.ID == changelog.TypeRow:
		return d.record(t, name)
	case t.ID == changelog.TypeArray:
		items, err := d.field(t.Fields[0], name)
		return av.SchemaNode{Type: atype.Array, Items: &items}, err
	case isMap(t) && !types.IsText(t.Fields[0].Type):
		return av.SchemaNode{}, fmt.Errorf("the keys of an Avro map are strings, not %s", t.Fields[0].Type)
	case t.ID == changelog.TypeMultiset:
		values, err := d.field(changelog.Field{Type: types.Int}, name)
		return av.SchemaNode{Type: atype.Map, Values: &values}, err
	case t.ID == changelog.TypeMap:
		values, err := d.field(t.Fields[1], name)
		return av.SchemaNode{Type: atype.Map, Values: &values}, err
	case t.ID == changelog.TypeDecimal:
		return av.SchemaNode{Type: atype.Bytes, LogicalType: atype.Decimal, Precision: t.Precision, Scale: t.Scale}, nil
	case t.ID == changelog.TypeDate:
		return av.SchemaNode{Type: atype.Int, LogicalType: atype.Date}, nil
	case t.ID == changelog.TypeTime && t.Precision <= 3:
		return av.SchemaNode{Type: atype.Int, LogicalType: atype.TimeMillis}, nil
	case t.ID == changelog.TypeTime:
		return av.SchemaNode{Type: atype.Long, LogicalType: atype.TimeMicros}, nil
	case types.IsTimestamp(t):
		logical := []string{atype.TimestampMillis, atype.TimestampMicros, atype.TimestampNanos}[max(t.Precision-1, 0)/3]
		if t.ID == changelog.TypeTimestamp && !d.legacy {
			logical = localPrefix + logical
		}
		return av.SchemaNode{Type: atype.Long, LogicalType: logical}, nil
	}
	primitive, ok := map[changelog.TypeID]string{
		changelog.TypeNull: atype.Null, changelog.TypeBoolean: atype.Boolean,
		changelog.TypeTinyInt: atype.Int, changelog.TypeSmallInt: atype.Int, changelog.TypeInt: atype.Int, changelog.TypeBigInt: atype.Long,
		changelog.TypeFloat: atype.Float, changelog.TypeDouble: atype.Double,
		changelog.TypeChar: atype.String, changelog.TypeString: atype.String, changelog.TypeBinary: atype.Bytes, changelog.TypeBytes: atype.Bytes,
	}[t.ID]
	if !ok {
		return av.SchemaNode{}, fmt.Errorf("Avro has nothing like %s", t) //nolint:staticcheck // a name keeps its capital
	}
	return av.SchemaNode{Type: primitive}, nil
}

func (d deriver) record(t types.Type, name string) (av.SchemaNode, error) {
	record := av.SchemaNode{Type: atype.Record, Namespace: namespace, Name: name, Fields: []av.SchemaField{}}
	for _, f := range t.Fields {
		node, err := d.field(f, name+"_"+f.Name)
		if err != nil {
			return record, inField(f.Name, err)
		}
		record.Fields = append(record.Fields, av.SchemaField{Name: f.Name, Type: node, HasDefault: !f.NotNull})
	}
	return record, nil
}

func isMap(t types.Type) bool { return t.ID == changelog.TypeMap || t.ID == changelog.TypeMultiset }
