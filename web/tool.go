package web

import (
	"encoding/json"

	"github.com/toolgate/toolgate/internal/control"
)

func toolsPage(r *request) error {
	tools, err := r.org.Tools(r.Context(), r.server.Slug, r.listPage())
	if err != nil {
		return err
	}
	return r.show(toolsView(r, tools))
}

func toolDescription(tool control.Tool) string {
	var definition struct{ Description string }
	_ = json.Unmarshal(tool.Definition, &definition) // A description that is not text is not shown.
	return definition.Description
}

func pauseTool(r *request) error {
	_, err := r.org.UpdateTool(r.Context(), r.server.Slug, r.PostFormValue("tool"), control.ToolInput{Paused: r.paused()})
	return r.done(err, r.serverURL(), r.pauseNotice("Tool"))
}
