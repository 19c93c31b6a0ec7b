package control

import (
	"context"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/store"
)

// ToolInput holds what a person may set on a tool. A nil field keeps its value.
type ToolInput struct {
	Paused *bool
}

func withSchemaWarnings(tool store.Tool) store.Tool {
	tool.SchemaWarnings = append([]string{}, catalogue.SchemaWarnings(tool.Definition)...)
	return tool
}

func findTool(ctx context.Context, tx *store.Tx, server store.Server, name string) (store.Tool, error) {
	tool, err := tx.Tool(ctx, server.ID, name)
	if err != nil {
		return tool, err
	}
	return withSchemaWarnings(tool), nil
}

// Tools lists a server's catalogue by name.
func (o *Org) Tools(ctx context.Context, serverRef string, page store.Page) (store.List[store.Tool], error) {
	return readIn(ctx, o, View, serverRef, func(tx *store.Tx, server store.Server) (store.List[store.Tool], error) {
		tools, err := tx.Tools(ctx, server.ID, page)
		for i, tool := range tools.Items {
			tools.Items[i] = withSchemaWarnings(tool)
		}
		return tools, err
	})
}

// Tool finds a tool by its exact name.
func (o *Org) Tool(ctx context.Context, serverRef, name string) (store.Tool, error) {
	return readIn(ctx, o, View, serverRef, func(tx *store.Tx, server store.Server) (store.Tool, error) {
		return findTool(ctx, tx, server, name)
	})
}

// UpdateTool pauses or resumes a tool under every policy.
func (o *Org) UpdateTool(ctx context.Context, serverRef, name string, in ToolInput) (store.Tool, error) {
	return changeIn(ctx, o, ManagePolicies, "tool.update", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Tool], _ error) {
		before, err := findTool(ctx, tx, server, name)
		if err != nil {
			return done, err
		}
		after := before
		assign(&after.Paused, in.Paused)
		return edit[store.Tool]{server.ID, name, &before, &after}, tx.SaveTools(ctx, server.ID, after)
	})
}
