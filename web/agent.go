package web

import "github.com/toolgate/toolgate/internal/control"

func agentsPage(r *request) error {
	agents, err := r.org.Agents(r.Context(), r.listPage())
	if err != nil {
		return err
	}
	return r.show(agentsView(r, agents))
}

func pauseAgent(r *request) error {
	_, err := r.org.UpdateAgent(r.Context(), r.PathValue("agent"), control.AgentInput{Paused: r.paused()})
	return r.done(err, r.orgURL("agents"), r.pauseNotice("Agent"))
}
