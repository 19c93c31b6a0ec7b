package web

import (
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

const topShown = 5

// period is a span that the overview can show, cut into bars.
type period struct {
	key, label string
	bars       int
	bar        time.Duration
}

var periods = []period{{"day", "Last 24 hours", 24, time.Hour}, {"week", "Last 7 days", 28, 6 * time.Hour}, {"month", "Last 30 days", 30, 24 * time.Hour}}

type overview struct {
	period    period
	since     time.Time
	activity  store.Activity
	near      []control.NearLimit
	attention []attentionItem
}

// attentionItem is something that a person should look at.
type attentionItem struct {
	tone      ui.Tone
	what, url string
}

func overviewPage(r *request) error {
	servers, err := r.allServers()
	if err != nil {
		return err
	}
	if len(servers) == 0 && r.can(control.ManageServers) {
		return r.redirect(r.orgURL("start"), "")
	}
	o := overview{period: periods[0]}
	for _, p := range periods {
		if p.key == r.URL.Query().Get("period") {
			o.period = p
		}
	}
	o.since = time.Now().Truncate(time.Hour).Add(time.Hour - time.Duration(o.period.bars)*o.period.bar)
	if o.activity, err = r.org.Decisions.Activity(r.Context(), control.DecisionQuery{DecisionFilter: store.DecisionFilter{Since: o.since}}); err != nil {
		return err
	}
	if o.attention, err = r.waitingCalls(); err != nil {
		return err
	}
	if o.near, err = r.org.Counters.NearLimits(r.Context()); err != nil {
		o.attention = append(o.attention, attentionItem{ui.Bad, "Limits cannot be read. " + r.explain(err).Message, r.orgURL()})
	}
	for _, server := range servers {
		concerns, err := r.concerns(server)
		if err != nil {
			return err
		}
		o.attention = append(o.attention, concerns...)
	}
	unfinished, err := r.unfinishedServer(servers)
	if unfinished != nil {
		o.attention = append(o.attention, attentionItem{ui.Info, "Go on setting up " + unfinished.Name, r.orgURL("servers", unfinished.Slug, "start")})
	} else if err != nil {
		return err
	}
	failing, err := r.failingWebhooks()
	if err != nil {
		return err
	}
	o.attention = append(o.attention, failing...)
	return r.render(overviewView(r, o))
}

func (r *request) concerns(server store.Server) (found []attentionItem, _ error) {
	add := func(tone ui.Tone, what string, page ...string) {
		found = append(found, attentionItem{tone, server.Name + " " + what, r.orgURL(append([]string{"servers", server.Slug}, page...)...)})
	}
	if state := stateOf(server); state.concern != "" {
		add(state.tone, state.concern)
	}
	if server.ReviewCount > 0 {
		add(ui.Warning, "has "+pluralise(server.ReviewCount, "tool", "tools")+" to review", "review")
	}
	raised, err := r.org.Tools.WithRulesToReview(r.Context(), server)
	if len(raised) > 0 {
		add(ui.Warning, "has "+pluralise(len(raised), "tool that is", "tools that are")+" now more dangerous, and still allowed by name")
	}
	return found, err
}

func (r *request) failingWebhooks() (found []attentionItem, _ error) {
	if !r.can(control.ManageOrg) {
		return nil, nil
	}
	hooks, err := r.org.Webhooks.List(r.Context(), store.Page{})
	for _, hook := range hooks.Items {
		if hook.Status == store.WebhookFailing {
			found = append(found, attentionItem{ui.Bad, "The webhook " + hook.Name + " is failing", r.orgURL("webhooks", hook.ID.String())})
		}
	}
	return found, err
}

func (o overview) tabs() (tabs []ui.Link) {
	for _, p := range periods {
		tabs = append(tabs, ui.Link{Label: p.label, URL: "?period=" + p.key, Current: p == o.period})
	}
	return tabs
}

var callSeries = []ui.Series{{Label: "Allowed", Tone: ui.Good}, {Label: "Held", Tone: ui.Warning}, {Label: "Denied", Tone: ui.Bad}}

func seriesOf(tally store.Tally) []int64 { return []int64{tally.Allowed, tally.Held, tally.Denied} }

func (o overview) bars() [][]int64 {
	bars := make([][]int64, o.period.bars)
	for i := range bars {
		bars[i] = make([]int64, len(callSeries))
	}
	for _, hour := range o.activity.Hours {
		bar := bars[max(0, min(int(hour.Hour.Sub(o.since)/o.period.bar), len(bars)-1))]
		for i, calls := range seriesOf(hour.Tally) {
			bar[i] += calls
		}
	}
	return bars
}

func top[T any](all []T) []T { return all[:min(len(all), topShown)] }
