package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const toolPath = serverPath + "/tools/{name}"

// InTool is the path of a tool.
type InTool struct {
	InServer
	Tool string `path:"name" doc:"The tool's exact name, percent-encoded"`
}

type toolEdit struct {
	Paused *bool `json:"paused,omitempty"`
}

func toolRoutes(rs routes) {
	handle(rs, get(serverPath+"/tools", "List tools"), func(ctx context.Context, in *struct {
		InServer
		Paging
	}) (store.List[store.Tool], error) {
		return org(ctx).Tools(ctx, in.Server, in.page())
	})
	handle(rs, get(toolPath, "Get a tool"), func(ctx context.Context, in *InTool) (store.Tool, error) {
		return org(ctx).Tool(ctx, in.Server, in.Tool)
	})
	handle(rs, patch(toolPath, "Update a tool"), func(ctx context.Context, in *struct {
		InTool
		Body toolEdit
	}) (store.Tool, error) {
		return org(ctx).UpdateTool(ctx, in.Server, in.Tool, control.ToolInput(in.Body))
	})
}
