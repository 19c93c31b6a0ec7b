package api

import (
	"encoding/json"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolgate/toolgate/internal/control"
)

// nullable tells a field that is absent, which keeps its value, from one that is null, which clears it.
type nullable[T any] struct{ update control.Update[T] }

func (n *nullable[T]) UnmarshalJSON(raw []byte) error {
	n.update.Set = true
	return json.Unmarshal(raw, &n.update.Value)
}

func (nullable[T]) Schema(registry huma.Registry) *huma.Schema {
	schema := huma.SchemaFromType(registry, reflect.TypeFor[T]())
	schema.Nullable = true
	return schema
}
