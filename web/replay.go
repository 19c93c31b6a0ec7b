package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/replay"
	"github.com/toolgate/toolgate/web/ui"
)

const (
	jsonLines     = "application/jsonl"
	allTraffic    = "server"
	policyTraffic = "policy"
)

var periodOptions = []ui.Option{{Value: "1", Label: "1 day"}, {Value: "7", Label: "7 days"}, {Value: "30", Label: "30 days"}}

// trafficOptions offers the whole server, and each of the grants that callers lists.
func trafficOptions(callers []ui.Option) []ui.Option {
	options := []ui.Option{{Value: allTraffic, Label: "Every grant"}}
	for _, caller := range callers {
		if caller.Value != "" {
			options = append(options, caller)
		}
	}
	return options
}

func (r *request) days() string { return cmp.Or(r.FormValue("days"), "7") }

// traffic reads the choice of calls. policy is the one in the editor, if it has been saved.
func (r *request) traffic(policy string) (traffic control.Traffic, _ error) {
	days, err := strconv.ParseUint(r.days(), 10, 16)
	if err != nil {
		return traffic, invalid("The period is not a number of days.")
	}
	traffic.Since = time.Now().AddDate(0, 0, -int(days))
	switch calls := r.FormValue("calls"); calls {
	case policyTraffic:
		traffic.PolicyID = policy
	case allTraffic:
	default:
		traffic.GrantID = calls
	}
	return traffic, nil
}

// replayDraft returns the view of a replay's result, or of why there is none.
func replayDraft(r *request, e editor, progress func(replay.Progress) error) templ.Component {
	var report replay.Impact
	traffic, err := r.traffic(policyID(r))
	var listing *replay.Listing
	if effect, cursor, _ := strings.Cut(r.PostFormValue("list"), ":"); effect != "" {
		listing = &replay.Listing{Effect: effect, Cursor: cursor}
	}
	if r.refusal != nil {
		err = r.refusal // The draft is not what the page shows.
	}
	in, inputErr := e.input(r)
	switch err = cmp.Or(err, inputErr); {
	case err != nil:
	case e.guardrail != nil:
		report, err = r.org.Replays.RunGuardrail(r.Context(), e.policyID(), in, traffic, listing, progress)
	default:
		report, err = r.org.Replays.Run(r.Context(), r.server.Slug, in.Source, traffic, listing, progress)
	}
	if err != nil {
		return ui.Alert(ui.Bad, r.explain(err).Message)
	}
	return replayResult(report)
}

// streamReplay answers the editor's script with lines of progress, and then the result's HTML.
func streamReplay(r *request, e editor) error {
	type line struct {
		replay.Progress
		Says string `json:"says,omitempty"`
		HTML string `json:"html,omitempty"`
	}
	r.w.Header().Set("Content-Type", jsonLines)
	r.w.Header().Set("X-Accel-Buffering", "no")
	stream := http.NewResponseController(r.w)
	send := func(next line) error {
		if err := json.NewEncoder(r.w).Encode(next); err != nil {
			return err
		}
		return stream.Flush()
	}
	view := replayDraft(r, e, func(progress replay.Progress) error { return send(line{Progress: progress, Says: progress.String()}) })
	var html strings.Builder
	if err := view.Render(r.Context(), &html); err != nil {
		return err
	}
	_ = send(line{HTML: html.String()}) // It fails only if the browser has gone.
	return nil
}

func learnPage(r *request) error {
	callers, err := callerOptions(r)
	if err != nil {
		return err
	}
	if r.FormValue("calls") == "" {
		return r.render(learnView(r, callers, nil))
	}
	traffic, err := r.traffic("")
	if err != nil {
		return err
	}
	proposal, err := r.org.Replays.Learn(r.Context(), r.server.Slug, traffic)
	if err != nil {
		r.refusal = r.explain(err)
		r.failure = r.refusal.Message
		return r.render(learnView(r, callers, nil))
	}
	return r.render(learnView(r, callers, &proposal))
}
