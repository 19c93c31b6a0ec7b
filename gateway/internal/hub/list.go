package hub

import (
	"iter"
	"strconv"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// pageBytes is large, because some clients read only a list's first page.
const pageBytes = 8 << 20

// list answers from the catalogues. A cursor is the number of entries before its page.
func (r Request) list() mcp.Value {
	start := 0
	if cursor := r.Params.Text("cursor"); cursor != "" {
		var err error
		if start, err = strconv.Atoi(cursor); err != nil || start < 0 {
			return mcp.Errorf(mcp.CodeInvalidParams, "Invalid params: the cursor is not one that a list gave.").Response(r.ID)
		}
	}
	var page []mcp.Value
	var result mcp.Object
	at, size := 0, 0
	for entry := range r.entries() {
		if size >= pageBytes {
			result = result.With("nextCursor", mcp.String(strconv.Itoa(at)))
			break
		}
		if at++; at > start {
			page = append(page, entry.Value())
			size += len(page[len(page)-1])
		}
	}
	return mcp.UncachedResult(r.ID, r.Revision, result.With(r.ListKey(), mcp.Array(page)))
}

func (r Request) entries() iter.Seq[mcp.Object] {
	list := r.ListKey()
	return func(yield func(mcp.Object) bool) {
		if list == mcp.KeyTools && r.Agent.ToolMode == store.SearchTools {
			_ = yield(searchDefinition(r.Agent)) && yield(callDefinition)
			return
		}
		for _, grant := range r.Agent.Grants {
			entries := offers(grant, list)
			if list == mcp.KeyTools {
				entries = r.tools(grant)
			}
			for entry := range entries {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

func (r Request) tools(grant *access.Caller) iter.Seq[mcp.Object] {
	return func(yield func(mcp.Object) bool) {
		for name, definition := range grant.Tools() {
			if tool := r.qualifiedTool(grant, name, definition); tool != nil && !yield(tool) {
				return
			}
		}
	}
}

// qualifiedTool returns nil for a tool that runs only as a task. It mends what would make a client refuse
// the whole list, and with it the other servers' tools.
func (r Request) qualifiedTool(grant *access.Caller, name string, definition []byte) mcp.Object {
	tool := mcp.Members(definition)
	if tool.Get("execution") != nil {
		if tool.Object("execution").Text("taskSupport") == "required" {
			return nil
		}
		tool = tool.With("execution", nil)
	}
	if input := tool.Object("inputSchema"); input.Text("type") != "object" {
		tool = tool.With("inputSchema", input.With("type", mcp.String("object")).Value())
	}
	if tool.Get("outputSchema") != nil && !r.Revision.Stateless() && tool.Object("outputSchema").Text("type") != "object" {
		tool = tool.With("outputSchema", nil)
	}
	for _, key := range [...]string{"title", "description"} {
		if text := tool.Get(key); text != nil && text.Kind() != '"' {
			tool = tool.With(key, nil)
		}
	}
	return tool.With("name", mcp.String(qualified(grant.ServerSlug, name)))
}

var offerKinds = map[string]struct {
	key     string
	decide  func(*policy.Policy, string) policy.Decision
	qualify func(slug, own string) string
}{
	mcp.KeyPrompts:   {"name", (*policy.Policy).DecidePrompt, qualified},
	mcp.KeyResources: {"uri", (*policy.Policy).DecideResource, qualifiedURI},
	mcp.KeyTemplates: {"uriTemplate", (*policy.Policy).DecideTemplate, qualifiedURI},
}

// offers yields the prompts, resources or templates that a grant may use.
func offers(grant *access.Caller, list string) iter.Seq[mcp.Object] {
	return func(yield func(mcp.Object) bool) {
		// The catalogue's resources are those of the account that read it.
		if list == mcp.KeyResources && (grant.Server.Personal() || grant.Server.SendIdentity || grant.Credential != uuid.Nil) {
			return
		}
		kind := offerKinds[list]
		for _, text := range grant.Entries[list] {
			entry := mcp.Members(text)
			if own := entry.Text(kind.key); grant.Policies.Allows(kind.decide, own) && !yield(entry.With(kind.key, mcp.String(kind.qualify(grant.ServerSlug, own)))) {
				return
			}
		}
	}
}
