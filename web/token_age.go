package web

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

var (
	ageOptions = []ui.Option{{Value: "", Label: "Any time"}, {Value: "7", Label: "7 days"}, {Value: "30", Label: "30 days"}, {Value: "90", Label: "90 days"}, {Value: "365", Label: "A year"}}
	tokenKinds = map[string]string{"grant": "Grant's token", "agent": "Agent's token", "api_key": "API key", "client": "Signed-in client"}
)

func tokensPage(r *request) error {
	older, olderErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("older_than_days"), "0"))
	unused, unusedErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("unused_days"), "0"))
	if olderErr != nil || unusedErr != nil {
		return invalid("Choose a period from the list.")
	}
	tokens, err := r.org.HeldTokens(r.Context(), store.TokenFilter{OlderThanDays: older, UnusedDays: unused}, r.listPage())
	if err != nil {
		return err
	}
	return r.render(tokensView(r, tokens))
}

// tokenURL is the page on which a token can be ended.
func tokenURL(r *request, token store.HeldToken) string {
	if token.AgentID != nil {
		return r.orgURL("agents", token.AgentID.String())
	}
	if token.GrantID == nil {
		return r.orgURL("api-keys")
	}
	return r.orgURL("servers", token.ServerSlug, "grants", token.GrantID.String())
}

func maxTokenDaysText(r *request) string {
	if r.org.MaxTokenDays == nil {
		return ""
	}
	return strconv.Itoa(*r.org.MaxTokenDays)
}

func tokenAgeSummary(r *request) string {
	if r.org.MaxTokenDays == nil {
		return "New ones can last for ever."
	}
	return "New ones last " + maxTokenDaysText(r) + " days at most."
}

func (r *request) maxTokenDays() (control.Update[int], error) {
	typed := r.changed("max_token_days")
	if typed == nil || !r.PostForm.Has("max_token_days") {
		return control.Update[int]{}, nil
	}
	if strings.TrimSpace(*typed) == "" {
		return control.Update[int]{Set: true}, nil
	}
	days, err := strconv.Atoi(strings.TrimSpace(*typed))
	if err != nil {
		return control.Update[int]{}, invalid("The longest life of a token must be a whole number of days.")
	}
	return control.Update[int]{Set: true, Value: &days}, nil
}

// untilText says when a new token stops, which may be sooner than was asked.
func untilText(end *time.Time) string {
	if end == nil {
		return ""
	}
	return " It works until " + end.UTC().Format("2 January 2006, 15:04 UTC") + "."
}
