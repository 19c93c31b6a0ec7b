package gateway

import (
	"errors"
	"fmt"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
)

// inspect returns a server's message, or batch of them, as this grant may see it.
func (x *exchange) inspect(text mcp.Value) (mcp.Value, error) {
	if text.Kind() != '[' {
		return x.inspectMessage(text)
	}
	messages, err := mcp.ParseArray(text)
	if err != nil {
		return nil, unreadableReply(err)
	}
	for i := range messages {
		if messages[i], err = x.inspectMessage(messages[i]); err != nil {
			return nil, err
		}
	}
	return mcp.Array(messages), nil
}

func (x *exchange) inspectMessage(text mcp.Value) (mcp.Value, error) {
	message, err := mcp.ParseServerMessage(text)
	if err == nil {
		err = x.filterLists(message)
	}
	if err != nil {
		return nil, unreadableReply(err)
	}
	if message.Method == mcp.MethodToolsChanged {
		x.Catalogues.SyncSoon(x.request.Context(), x.grant.OrgID, x.grant.ServerID)
	}
	if c := x.call; c != nil && message.Answers(c.ID) {
		c.answered = true
		x.record(c, outcomeOf(message))
	}
	return message.Bytes(), nil
}

func unreadableReply(err error) error { return fmt.Errorf("its reply is not valid JSON-RPC (%w)", err) }

// filterLists goes by a result's shape, not by the request: a list can arrive on a resumed stream,
// or on that of another request with the same id.
func (x *exchange) filterLists(message *mcp.ServerMessage) error {
	rules := x.grant.Policy
	return errors.Join(
		x.filterTools(message),
		message.EditList("prompts", "name", keepAllowed(rules.DecidePrompt)),
		message.EditList("resources", "uri", keepAllowed(rules.DecideResource)),
		message.EditList("resourceTemplates", "uriTemplate", keepAllowed(rules.DecideTemplate)),
	)
}

func keepAllowed(decide func(name string) policy.Decision) func(string, mcp.Value) mcp.Value {
	return func(name string, entry mcp.Value) mcp.Value {
		if decide(name).Verdict == policy.Allow {
			return entry
		}
		return nil
	}
}
