package filetable

import (
	"bytes"
	"io"
	"io/fs"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
)

// readParquet adds the columns of a file's schema. whole reads the file from its start, for one that is not on a disk.
func (in *inference) readParquet(file, whole io.Reader) error {
	return diag.Contain(func() error {
		opened, err := openParquet(file, whole)
		if err != nil {
			return diag.Errorf(diag.ErrBadValue, "cannot read it as Parquet: %w", err)
		}
		for _, field := range storedFields(opened.Root()) {
			switch at := slices.IndexFunc(in.Fields, func(f changelog.Field) bool { return f.Name == field.Name }); {
			case at < 0:
				in.Fields = append(in.Fields, field)
			case !in.Fields[at].Type.Equal(field.Type):
				return diag.Errorf(diag.ErrBadValue, "its column %s is %s, but %s in an earlier file: declare the table",
					diag.Quote(field.Name), field.Type, in.Fields[at].Type)
			}
		}
		return nil
	})
}

func openParquet(file, whole io.Reader) (*pq.File, error) {
	options := []pq.FileOption{pq.SkipPageIndex(true), pq.SkipBloomFilters(true)}
	if stored, ok := file.(interface {
		fs.File
		io.ReaderAt
	}); ok {
		info, err := stored.Stat()
		if err != nil {
			return nil, err
		}
		return pq.OpenFile(stored, info.Size(), options...)
	}
	data, err := io.ReadAll(whole)
	if err != nil {
		return nil, err
	}
	return pq.OpenFile(bytes.NewReader(data), int64(len(data)), options...)
}

func storedFields(group *pq.Column) (fields []changelog.Field) {
	for _, column := range group.Columns() {
		fields = append(fields, changelog.Field{Name: column.Name(), Type: memberType(column)})
	}
	return fields
}

func memberType(column *pq.Column) changelog.Type {
	if column.Repeated() {
		return types.Array(storedType(column))
	}
	return storedType(column)
}

func logicalType(column *pq.Column) format.LogicalTypeValue {
	if annotation := column.Type().LogicalType(); annotation != nil {
		return annotation.Value
	}
	return nil
}

// storedType is that of one occurrence of a column.
func storedType(column *pq.Column) changelog.Type {
	if column.Leaf() {
		return leafType(column)
	}
	if parts := column.Columns(); len(parts) == 1 && parts[0].Repeated() {
		inner := parts[0].Columns()
		switch logicalType(column).(type) {
		case *format.MapType:
			if len(inner) == 2 {
				return types.Map(memberType(inner[0]), memberType(inner[1]))
			}
		case *format.ListType:
			// Older writers leave out the group around each element.
			if name := parts[0].Name(); len(inner) != 1 || name == "array" || name == column.Name()+"_tuple" {
				return memberType(parts[0])
			}
			return types.Array(memberType(inner[0]))
		}
	}
	return types.Row(storedFields(column)...)
}

func leafType(column *pq.Column) changelog.Type {
	switch logical := logicalType(column).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType, *format.UUIDType, *format.NullType:
		return types.String
	case *format.DecimalType:
		return types.Decimal(min(int(logical.Precision), decimal.MaxDigits), min(int(logical.Scale), decimal.MaxDigits))
	case *format.DateType:
		return types.Date
	case *format.TimeType:
		return types.Time(min(digitsOf(logical.Unit), 6))
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return types.TimestampLTZ(digitsOf(logical.Unit))
		}
		return types.Timestamp(digitsOf(logical.Unit))
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return types.Decimal(20, 0)
		} else if !logical.IsSigned && logical.BitWidth == 32 {
			return types.BigInt
		}
	}
	if t, ok := map[pq.Kind]changelog.Type{
		pq.Boolean: types.Boolean, pq.Int32: types.Int, pq.Int64: types.BigInt, pq.Int96: types.Timestamp(9), pq.Float: types.Float, pq.Double: types.Double,
	}[column.Type().Kind()]; ok {
		return t
	}
	return types.Bytes
}

func digitsOf(unit format.TimeUnit) int {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 3
	case *format.MicroSeconds:
		return 6
	}
	return 9
}
