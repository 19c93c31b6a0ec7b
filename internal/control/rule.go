package control

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/draft"
	"github.com/toolgate/toolgate/store"
)

// RulePreview is a [draft.RulePlan] for one version of a policy.
type RulePreview struct {
	draft.RulePlan
	Version int    `json:"version" doc:"The version that the plan starts from; 0 for a new policy"`
	Digest  string `json:"digest" doc:"Send this when applying, to get this outcome or none"`
}

// RuleInput says where a tool's recommended rule goes.
type RuleInput struct {
	// Policy is a policy's id. Without one, a policy called Name is made, which denies all other tools.
	Policy, Name string
	// IfVersion and IfDigest, unless zero, are those of the preview that was seen.
	IfVersion int
	IfDigest  string
	// Masks are added to the rule, on top of what the preview showed.
	Masks []draft.Mask
}

// AppliedRule is a plan that was carried out.
type AppliedRule struct {
	draft.RulePlan
	Policy SavedPolicy `json:"policy"`
}

// PreviewRule says what [Policies.ApplyRule] would do to a policy or, with no id, to a new one.
func (p Policies) PreviewRule(ctx context.Context, serverRef, name, id string) (RulePreview, error) {
	return p.previewRule(ctx, serverRef, name, id, nil)
}

func (p Policies) previewRule(ctx context.Context, serverRef, name, id string, masks []draft.Mask) (none RulePreview, _ error) {
	tool, err := p.org.Tools.Get(ctx, serverRef, name)
	if err != nil {
		return none, err
	}
	return computeIn(ctx, p.org, View, serverRef, func(tx *store.Tx, server store.Server) (_ computation[RulePreview], err error) {
		saved := store.Policy{Document: json.RawMessage(`{"version":"1","default":"deny"}`)}
		if id != "" {
			if saved, err = findPolicy(ctx, tx, server, id); err != nil {
				return nil, err
			}
		}
		tools, err := tx.Catalogue(ctx, server.ID)
		return func() (RulePreview, error) {
			snapshot := catalogue.NewSnapshot(server, tools)
			plan, err := draft.PlanRule(saved.Document, saved.Source, draft.Subject{
				Known: snapshot.Tool(name), Assessed: tool.Category, Recommended: tool.Rule(), Masks: masks, Catalogue: snapshot.Tools(),
			})
			if errors.Is(err, draft.ErrUnnameable) || errors.Is(err, draft.ErrNoCommonApprovers) {
				return none, invalidBecause("", err)
			} else if err != nil {
				return none, explainProblems(err)
			}
			if tool.Paused || server.Paused {
				plan.Notes = append(plan.Notes, "The tool or its server is paused, so calls are refused under every policy until it is resumed.")
			}
			if tool.Status == store.ToolChanged {
				plan.Notes = append(plan.Notes, "This rule is recommended from a changed definition that nobody has accepted yet.")
			}
			digest := sha256.Sum256(fmt.Appendf(nil, "%s %q", plan.Document, plan.Loosens))
			return RulePreview{RulePlan: plan, Version: saved.Version, Digest: fmt.Sprintf("%x", digest[:16])}, nil
		}, err
	})
}

// ApplyRule adds a tool's recommended rule to a policy. One that it would not change gets no new version.
func (p Policies) ApplyRule(ctx context.Context, serverRef, name string, in RuleInput) (applied AppliedRule, _ error) {
	if err := p.org.authorise(ManagePolicies); err != nil {
		return applied, err
	}
	preview, err := p.PreviewRule(ctx, serverRef, name, in.Policy)
	digest := preview.Digest
	if err == nil && len(in.Masks) > 0 {
		version := preview.Version
		if preview, err = p.previewRule(ctx, serverRef, name, in.Policy, in.Masks); err == nil && preview.Version != version {
			err = refuse(Stale, "The policy has just changed. Look at the rule again.")
		}
	}
	switch applied.RulePlan = preview.RulePlan; {
	case err != nil:
	case in.IfVersion != 0 && in.IfVersion != preview.Version:
		err = refuse(Stale, "The policy has changed since version %d. Look at the rule again.", in.IfVersion)
	case in.IfDigest != "" && in.IfDigest != digest:
		err = refuse(Stale, "The policy or the tool has changed since the preview. Look at the rule again.")
	case in.Policy == "":
		applied.Policy, err = p.Create(ctx, serverRef, PolicyInput{Name: in.Name, Source: preview.Document})
	case preview.Changed:
		applied.Policy, err = p.Update(ctx, serverRef, in.Policy, PolicyInput{Source: preview.Source, IfVersion: preview.Version})
	default:
		applied.Policy, err = p.GetWithWarnings(ctx, serverRef, in.Policy)
	}
	return applied, err
}
