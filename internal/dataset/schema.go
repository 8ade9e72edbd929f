package dataset

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// parquetSchema lists the columns in the order that rowWriter writes them. As in whest's files, all are nullable.
func parquetSchema() *schema.GroupNode {
	const noID = -1
	optional := parquet.Repetitions.Optional
	text := func(name string) schema.Node {
		return schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, optional, schema.StringLogicalType{}, parquet.Types.ByteArray, -1, noID))
	}
	array := func(name string, dimensions int) schema.Node {
		var node schema.Node = schema.NewFloat32Node("element", optional, noID)
		for range dimensions - 1 {
			node = schema.MustGroup(schema.ListOfWithName("element", node, optional, noID))
		}
		return schema.MustGroup(schema.ListOfWithName(name, node, optional, noID))
	}
	return schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{
		schema.NewInt32Node(idColumn, optional, noID),
		text(nameColumn),
		schema.NewInt64Node(seedColumn, optional, noID),
		array(weightsColumn, 3),
		array(truthColumn, 2),
		array(finalColumn, 1),
		schema.NewFloat64Node(varianceColumn, optional, noID),
		text(samplingColumn),
	}, noID))
}

// arrowSchema is the footer entry that tells Hugging Face's datasets library which columns are arrays.
// Without it, whest would convert the weights one Python object at a time.
func arrowSchema(width, depth int) (string, error) {
	array := func(name string, s shape) arrow.Field {
		kind := arrow.PrimitiveTypes.Float32
		for range s {
			kind = arrow.ListOf(kind)
		}
		return arrow.Field{Name: name, Type: kind, Nullable: true, Metadata: arrow.MetadataFrom(map[string]string{
			ipc.ExtensionTypeKeyName:     fmt.Sprintf("datasets.features.features.Array%dDExtensionType", len(s)),
			ipc.ExtensionMetadataKeyName: fmt.Sprintf(`[%v, "float32"]`, s),
		})}
	}
	fields := []arrow.Field{
		{Name: idColumn, Type: arrow.PrimitiveTypes.Int32, Nullable: true},
		{Name: nameColumn, Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: seedColumn, Type: arrow.PrimitiveTypes.Int64, Nullable: true},
		array(weightsColumn, shape{depth, width, width}),
		array(truthColumn, shape{depth, width}),
		{Name: finalColumn, Type: arrow.FixedSizeListOf(int32(width), arrow.PrimitiveTypes.Float32), Nullable: true},
		{Name: varianceColumn, Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		{Name: samplingColumn, Type: arrow.BinaryTypes.String, Nullable: true},
	}
	var message bytes.Buffer
	err := ipc.NewWriter(&message, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close()
	return base64.StdEncoding.EncodeToString(message.Bytes()), err
}
