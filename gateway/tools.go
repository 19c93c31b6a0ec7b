package gateway

import "github.com/toolgate/toolgate/internal/mcp"

// filterTools holds a list of tools to the catalogue's pins and to the policy.
func (x *exchange) filterTools(message *mcp.ServerMessage) error {
	if message.Result.Get("tools") == nil {
		return nil
	}
	unfiltered := *message
	news, err := x.showTools(message)
	if err != nil || len(news) == 0 {
		return err
	}
	// The catalogue learns first, so that calls are judged by the list that the client gets.
	x.Catalogues.TakeIn(x.request.Context(), x.grant.OrgID, x.grant.ServerID, news)
	x.refreshGrant()
	*message = unfiltered
	_, err = x.showTools(message)
	return err
}

func (x *exchange) showTools(message *mcp.ServerMessage) (news []mcp.Tool, _ error) {
	catalogue := x.grant.Catalogue
	err := message.EditList("tools", "name", func(name string, definition mcp.Value) mcp.Value {
		shown, unseen := catalogue.Show(name, definition)
		if unseen != nil {
			news = append(news, *unseen)
		}
		if !x.grant.Policy.Lists(catalogue.Tool(name)) {
			return nil
		}
		return shown
	})
	return news, err
}

// refreshGrant moves the exchange on to the grant as it is now, if that can be had.
func (x *exchange) refreshGrant() {
	if now, err := x.grants.get(x.request.Context(), x.grant.hash); err == nil && now.endpoint != nil {
		x.grant = now
	}
}
