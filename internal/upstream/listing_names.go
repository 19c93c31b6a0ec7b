package upstream

import (
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/store"
)

const (
	maxListedNames, maxNameLength = 500, 500
	// maxListBytes bounds the entries that are kept of each list.
	maxListBytes = 512 << 10
)

// listPromptsAndResources reads what it can of a server's prompts and resources. Its tools work without
// them, so a failure or a silence is no error.
func (l *Listing) listPromptsAndResources(ctx context.Context, session *sdk.ClientSession, offered *sdk.ServerCapabilities) {
	l.Lists = store.Lists{}
	if offered.Prompts != nil {
		l.Offers.Prompts, l.Lists[mcp.KeyPrompts] = collect(ctx, func(p *sdk.Prompt) string { return p.Name }, func(ctx context.Context, cursor string) ([]*sdk.Prompt, string) {
			if page, err := session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor}); err == nil {
				return page.Prompts, page.NextCursor
			}
			return nil, ""
		})
	}
	if offered.Resources != nil {
		l.Offers.Resources, l.Lists[mcp.KeyResources] = collect(ctx, func(r *sdk.Resource) string { return r.URI }, func(ctx context.Context, cursor string) ([]*sdk.Resource, string) {
			if page, err := session.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor}); err == nil {
				return page.Resources, page.NextCursor
			}
			return nil, ""
		})
		l.Offers.Templates, l.Lists[mcp.KeyTemplates] = collect(ctx, func(t *sdk.ResourceTemplate) string { return t.URITemplate }, func(ctx context.Context, cursor string) ([]*sdk.ResourceTemplate, string) {
			if page, err := session.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor}); err == nil {
				return page.ResourceTemplates, page.NextCursor
			}
			return nil, ""
		})
	}
}

// collect follows a list until a cursor comes round again, as the absent one does at its end. The
// SDK's own iterators would follow a loop for ever.
func collect[T any](ctx context.Context, nameOf func(*T) string, page func(ctx context.Context, cursor string) ([]*T, string)) (names []string, entries []json.RawMessage) {
	ctx, cancel := withShortWait(ctx)
	defer cancel()
	asked, room := map[string]bool{}, maxListBytes
	for cursor := ""; !asked[cursor] && len(asked) < maxListedNames && len(names) < maxListedNames; {
		asked[cursor] = true
		var items []*T
		items, cursor = page(ctx, cursor)
		for _, item := range items {
			if item == nil || len(names) == maxListedNames {
				continue
			}
			name := nameOf(item)
			if name == "" || name != store.CleanText(name, maxNameLength) || slices.Contains(names, name) {
				continue
			}
			names = append(names, name)
			if entry, err := json.Marshal(item); err == nil && len(entry) <= room {
				entries, room = append(entries, entry), room-len(entry)
			}
		}
	}
	return names, entries
}
