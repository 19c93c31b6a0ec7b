package api

import (
	"context"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/replay"
	"github.com/toolgate/toolgate/store"
)

const (
	guardrailsPath = orgPath + "/guardrails"
	guardrailPath  = guardrailsPath + "/{guardrail_id}"
)

// InGuardrail is the path of a guardrail.
type InGuardrail struct {
	InOrg
	Guardrail string `path:"guardrail_id"`
}

// GuardrailCoverage is whose calls a guardrail judges.
type GuardrailCoverage struct {
	ServerIDs *[]string `json:"server_ids,omitempty" doc:"Ids or slugs. Empty for every server"`
	GroupIDs  *[]string `json:"group_ids,omitempty" doc:"Ids or slugs. Empty for every agent"`
}

func (r GuardrailCoverage) input(check nullable[control.Check]) control.CoverageInput {
	return control.CoverageInput{Servers: r.ServerIDs, Groups: r.GroupIDs, Check: check.update}
}

type newGuardrail struct {
	Name     string   `json:"name"`
	Document document `json:"document"`
	GuardrailCoverage
	Check nullable[control.Check] `json:"check,omitempty"`
}

type guardrailEdit struct {
	Name     string   `json:"name,omitempty"`
	Document document `json:"document,omitempty"`
	GuardrailCoverage
	Check nullable[control.Check] `json:"check,omitempty" doc:"null removes it"`
}

type guardrailDraft struct {
	GuardrailID string   `json:"guardrail_id,omitempty" doc:"The guardrail that the document would replace"`
	Document    document `json:"document"`
}

type guardrailReplay struct {
	GuardrailID string   `json:"guardrail_id,omitempty" doc:"The guardrail that the document would replace"`
	Document    document `json:"document"`
	GuardrailCoverage
	Since time.Time       `json:"since,omitempty" doc:"By default, a week before until"`
	Until time.Time       `json:"until,omitempty" doc:"By default, now"`
	List  *replay.Listing `json:"list,omitempty" doc:"Also list a page of the calls with one effect"`
}

type guardrailCall struct {
	Server string `json:"server" doc:"Its id or slug"`
	DryRunInput
}

func versionedGuardrail(saved control.SavedPolicy, err error) (*versioned[control.Guardrail], error) {
	return withVersion(control.AsGuardrail(saved), saved.Version), err
}

func guardrails(ctx context.Context) control.Policies { return org(ctx).Guardrails.Documents() }

func guardrailRoutes(rs routes) {
	handle(rs, get(guardrailsPath, "List guardrails"), func(ctx context.Context, in *OrgList) (store.List[control.Guardrail], error) {
		return org(ctx).Guardrails.List(ctx, in.page())
	})
	handle(rs, get(guardrailsPath+"/starters", "List guardrails to start from"), func(context.Context, *InOrg) (store.List[control.GuardrailStarter], error) {
		return store.List[control.GuardrailStarter]{Items: control.GuardrailStarters}, nil
	})
	register(rs, create(guardrailsPath, "Create a guardrail"), func(ctx context.Context, in *struct {
		InOrg
		Body newGuardrail
	}) (*versioned[control.Guardrail], error) {
		return versionedGuardrail(guardrails(ctx).Create(ctx, "", control.PolicyInput{Name: in.Body.Name, Source: in.Body.Document, Coverage: in.Body.input(in.Body.Check)}))
	})
	register(rs, get(guardrailPath, "Get a guardrail"), func(ctx context.Context, in *InGuardrail) (*versioned[control.Guardrail], error) {
		return versionedGuardrail(guardrails(ctx).GetWithWarnings(ctx, "", in.Guardrail))
	})
	// PUT is as for policies. Either keeps what it leaves out.
	for _, r := range []route{put(guardrailPath, "Save a guardrail"), patch(guardrailPath, "Update a guardrail")} {
		register(rs, r, func(ctx context.Context, in *struct {
			InGuardrail
			IfMatch string `header:"If-Match" doc:"Save only if this is still the current version"`
			Body    guardrailEdit
		}) (*versioned[control.Guardrail], error) {
			version, err := matchedVersion(in.IfMatch)
			if err != nil {
				return nil, err
			}
			edit := control.PolicyInput{Name: in.Body.Name, Source: in.Body.Document, IfVersion: version, Coverage: in.Body.input(in.Body.Check)}
			return versionedGuardrail(org(ctx).Guardrails.Update(ctx, in.Guardrail, edit))
		})
	}
	handleDelete(rs, guardrailPath, "Delete a guardrail", func(ctx context.Context, in *InGuardrail) error {
		return guardrails(ctx).Delete(ctx, "", in.Guardrail)
	})
	handle(rs, get(guardrailPath+"/usage", "List guardrail usage"), func(ctx context.Context, in *struct {
		InGuardrail
		Paging
	}) (store.List[control.Usage], error) {
		return org(ctx).Counters.GuardrailUsage(ctx, in.Guardrail, in.page())
	})
	guardrailHistoryRoutes(rs)
	guardrailTrialRoutes(rs)
}

func guardrailHistoryRoutes(rs routes) {
	handle(rs, get(guardrailPath+"/versions", "List guardrail versions"), func(ctx context.Context, in *struct {
		InGuardrail
		Paging
	}) (store.List[store.PolicyRevision], error) {
		return guardrails(ctx).History(ctx, "", in.Guardrail, in.page())
	})
	handle(rs, get(guardrailPath+"/versions/{version}", "Get a guardrail version"), func(ctx context.Context, in *struct {
		InGuardrail
		Version int `path:"version"`
	}) (store.PolicyVersion, error) {
		return guardrails(ctx).Version(ctx, "", in.Guardrail, in.Version)
	})
	handle(rs, get(guardrailPath+"/diff", "Compare guardrail versions"), func(ctx context.Context, in *struct {
		InGuardrail
		VersionPair
	}) (control.PolicyDiff, error) {
		return guardrails(ctx).Diff(ctx, "", in.Guardrail, in.From, in.To)
	})
	register(rs, post(guardrailPath+"/rollback", "Roll back a guardrail"), func(ctx context.Context, in *struct {
		InGuardrail
		IfMatch string `header:"If-Match" doc:"Roll back only if this is still the current version"`
		Body    rollback
	}) (*versioned[control.Guardrail], error) {
		current, err := matchedVersion(in.IfMatch)
		if err != nil {
			return nil, err
		}
		return versionedGuardrail(guardrails(ctx).RollBack(ctx, "", in.Guardrail, in.Body.Version, current))
	})
}

func guardrailTrialRoutes(rs routes) {
	handle(rs, post(guardrailsPath+"/check", "Check a guardrail"), func(ctx context.Context, in *struct {
		InOrg
		Body guardrailDraft
	}) (control.PolicyCheck, error) {
		return guardrails(ctx).Check(ctx, "", in.Body.GuardrailID, in.Body.Document)
	})
	handle(rs, post(guardrailsPath+"/replay", "Replay a guardrail"), func(ctx context.Context, in *struct {
		InOrg
		Body guardrailReplay
	}) (replay.Impact, error) {
		draft := control.PolicyInput{Source: in.Body.Document, Coverage: in.Body.input(nullable[control.Check]{})}
		return org(ctx).Replays.RunGuardrail(ctx, in.Body.GuardrailID, draft, control.Traffic{Since: in.Body.Since, Until: in.Body.Until}, in.Body.List, nil)
	})
	handle(rs, post(guardrailPath+"/evaluate", "Evaluate a call under a guardrail"), func(ctx context.Context, in *struct {
		InGuardrail
		Body guardrailCall
	}) (control.DryRunReport, error) {
		return guardrails(ctx).DryRun(ctx, in.Body.Server, in.Guardrail, in.Body.call())
	})
}
