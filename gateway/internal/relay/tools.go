package relay

import (
	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/mcp"
)

// A server lists the same tools to every session, so the last list that it gave is kept with what
// one version of its catalogue, of a policy and of the guardrails made of it.
type (
	listKey struct {
		server, policy uuid.UUID
		// holder is zero unless the server can tell the caller from others.
		holder     uuid.UUID
		guardrails uint64
	}
	listVersions struct {
		catalogue int64
		policy    int
	}
	filteredList struct {
		listVersions
		listed, shown mcp.Value
	}
)

func newListCache() *otter.Cache[listKey, filteredList] {
	return otter.Must(&otter.Options[listKey, filteredList]{
		MaximumWeight: 32 << 20,
		Weigher:       func(_ listKey, list filteredList) uint32 { return uint32(len(list.listed) + len(list.shown) + 200) },
	})
}

func (in *inspector) listKey() (listKey, listVersions) {
	caller := in.Calls.Caller
	if caller.PolicyID == nil {
		return listKey{server: caller.ServerID, holder: caller.Holder.ID}, listVersions{catalogue: caller.Server.CatalogueVersion}
	}
	return listKey{caller.ServerID, *caller.PolicyID, caller.Holder.ID, caller.Policies.Revision()}, listVersions{caller.Server.CatalogueVersion, *caller.PolicyVersion}
}

func (in *inspector) lastList() filteredList {
	key, versions := in.listKey()
	if list, _ := in.relay.lists.GetIfPresent(key); list.listVersions == versions {
		return list
	}
	return filteredList{}
}

func (in *inspector) parse(text mcp.Value) (*mcp.ServerMessage, error) {
	if ticket := in.Calls.Sole(); ticket != nil && ticket.Method == mcp.MethodListTools {
		return mcp.ParseToolList(text, in.lastList().listed)
	}
	return mcp.ParseServerMessage(text)
}

// filterTools holds a list of tools to the catalogue's pins and to the policy.
func (in *inspector) filterTools(message *mcp.ServerMessage) error {
	if message.Result.Get("tools") == nil {
		return nil
	}
	if in.Calls.Caller.Holder.ID != uuid.Nil {
		return in.filterOwnTools(message)
	}
	unfiltered := *message
	news, err := in.showTools(message)
	if err != nil || len(news) == 0 {
		return err
	}
	// The catalogue learns first, so that calls are judged by the list that the client gets.
	in.relay.Catalogues.RecordListed(in.ctx, in.Calls.Caller.OrgID, in.Calls.Caller.ServerID, news)
	in.refreshCaller()
	*message = unfiltered
	_, err = in.showTools(message)
	return err
}

// filterOwnTools is for a list that may hold the caller's own data, which the catalogue must not learn.
func (in *inspector) filterOwnTools(message *mcp.ServerMessage) (err error) {
	caller, listed := in.Calls.Caller, message.Result.Get("tools")
	if string(in.lastList().listed) != string(listed) {
		definitions, _ := mcp.ParseArray(listed) // showTools says what is wrong with it
		in.relay.Catalogues.RecordOwn(in.ctx, caller.Holder, caller.Catalogue, definitions)
		in.refreshCaller()
	}
	fair.ForBytes(caller.OrgID, len(listed), func() { _, err = in.showTools(message) })
	return err
}

func (in *inspector) showTools(message *mcp.ServerMessage) (news []mcp.Tool, _ error) {
	catalogue, listed := in.Calls.Caller.Catalogue, message.Result.Get("tools")
	if last := in.lastList(); string(last.listed) == string(listed) {
		if last.shown != nil {
			message.SetResult("tools", last.shown)
		}
		return nil, nil
	}
	err := message.EditList("tools", "name", func(name string, definition mcp.Value) mcp.Value {
		shown, unseen := catalogue.VisibleDefinition(name, definition)
		if unseen != nil {
			news = append(news, *unseen)
		}
		if !in.Calls.Caller.Lists(catalogue.Tool(name)) {
			return nil
		}
		return shown
	})
	if err == nil && len(news) == 0 && len(listed) < 4*largeSize {
		key, versions := in.listKey()
		list := filteredList{listVersions: versions, listed: listed.Clone()}
		if shown := message.Result.Get("tools"); string(shown) != string(listed) {
			list.shown = shown
		}
		in.relay.lists.Set(key, list)
	}
	return news, err
}
