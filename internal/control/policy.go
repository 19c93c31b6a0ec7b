package control

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Policies manages a server's policies and their history.
type Policies struct {
	org *Org
	// guardrails makes it manage the documents of guardrails, which have no server: serverRef is then ignored.
	guardrails bool
}

// PolicyInput is a policy to save.
type PolicyInput struct {
	// Name may be empty in an update, to keep the name.
	Name string
	// Source is the document as JSON or YAML.
	Source []byte
	// IfVersion, unless zero, is the version that the update was made from.
	IfVersion int
	// Coverage is for a guardrail.
	Coverage CoverageInput
}

// SavedPolicy is a policy, with what looks doubtful beside the server's catalogue.
type SavedPolicy struct {
	store.Policy
	Warnings []policy.Problem `json:"warnings"`
	// Coverage is a guardrail's, and CheckSecret that of an outside check that has just been given to it.
	Coverage    *Coverage `json:"coverage,omitempty" hidden:"true"`
	CheckSecret string    `json:"-"`
}

func findPolicy(ctx context.Context, tx *store.Tx, server store.Server, ref string) (store.Policy, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Policy{}, err
	}
	return tx.Policy(ctx, server.ID, id)
}

// List returns a server's policies.
func (p Policies) List(ctx context.Context, serverRef string, page store.Page) (store.List[store.Policy], error) {
	return readPolicies(ctx, p, serverRef, func(tx *store.Tx, server store.Server) (store.List[store.Policy], error) {
		return tx.Policies(ctx, server.ID, page)
	})
}

// Get returns a policy at its current version.
func (p Policies) Get(ctx context.Context, serverRef, id string) (store.Policy, error) {
	return readPolicies(ctx, p, serverRef, func(tx *store.Tx, server store.Server) (store.Policy, error) {
		return findPolicy(ctx, tx, server, id)
	})
}

// Uses says what depends on each of a server's policies, by id.
func (p Policies) Uses(ctx context.Context, serverRef string) (map[uuid.UUID]store.PolicyUse, error) {
	return readPolicies(ctx, p, serverRef, func(tx *store.Tx, server store.Server) (map[uuid.UUID]store.PolicyUse, error) {
		uses, err := tx.PolicyUses(ctx, server.ID)
		byID := map[uuid.UUID]store.PolicyUse{}
		for _, use := range uses {
			byID[use.ID] = use
		}
		return byID, err
	})
}

// GetWithWarnings is [Policies.Get], checked against the catalogue as it is now.
func (p Policies) GetWithWarnings(ctx context.Context, serverRef, id string) (SavedPolicy, error) {
	return computePolicies(ctx, p, View, serverRef, func(tx *store.Tx, server store.Server) (computation[SavedPolicy], error) {
		saved, err := findPolicy(ctx, tx, server, id)
		if err != nil {
			return nil, err
		}
		coverage, err := p.coverageOf(ctx, tx, saved.ID)
		if err != nil {
			return nil, err
		}
		around, err := p.surroundingsOf(ctx, tx, server, saved.ID)
		return func() (SavedPolicy, error) {
			check, _ := p.checkPolicy(policyText(saved.Source, saved.Document), around.tools(), around.audience)
			return SavedPolicy{Policy: saved, Warnings: append(check.Errors, check.Warnings...), Coverage: coverage}, nil
		}, err
	})
}

// policyText is a saved version's text: its source where that was kept, or else its document.
func policyText(source string, document json.RawMessage) []byte {
	if source != "" {
		return []byte(source)
	}
	return document
}

// Create saves a policy's first version.
func (p Policies) Create(ctx context.Context, serverRef string, in PolicyInput) (SavedPolicy, error) {
	checked, err := p.checkInput(ctx, serverRef, uuid.Nil, in)
	if err != nil {
		return SavedPolicy{}, err
	}
	return changePolicies(ctx, p, "create", serverRef, func(tx *store.Tx, server store.Server) (edit[SavedPolicy], error) {
		return p.save(ctx, tx, store.Policy{ID: store.NewID(), ServerID: server.ID}, checked)
	})
}

// Update saves a policy's next version.
func (p Policies) Update(ctx context.Context, serverRef, id string, in PolicyInput) (SavedPolicy, error) {
	return p.revise(ctx, "update", serverRef, id, in)
}

func (p Policies) revise(ctx context.Context, verb, serverRef, id string, in PolicyInput) (SavedPolicy, error) {
	policyID, _ := parseID(id) // a wrong one is refused below
	checked, err := p.checkInput(ctx, serverRef, policyID, in)
	if err != nil {
		return SavedPolicy{}, err
	}
	return changePolicies(ctx, p, verb, serverRef, func(tx *store.Tx, server store.Server) (done edit[SavedPolicy], _ error) {
		before, err := findPolicy(ctx, tx, server, id)
		if err != nil {
			return done, err
		}
		if in.IfVersion != 0 && in.IfVersion != before.Version {
			return done, refuse(Stale, "The policy has changed since version %d: %s saved version %d.", in.IfVersion, before.Author, before.Version)
		}
		coverage, err := p.coverageOf(ctx, tx, before.ID)
		if err != nil {
			return done, err
		}
		done, err = p.save(ctx, tx, before, checked)
		done.before = &SavedPolicy{Policy: before, Coverage: coverage}
		return done, err
	})
}

// checkedInput is a [PolicyInput] that was parsed before its change began.
type checkedInput struct {
	PolicyInput
	document json.RawMessage
	// text is the source, where the document does not say it all.
	text     string
	warnings []policy.Problem
	// novelty is what in it nodes of an earlier release could not read.
	novelty string
	// refusal is why the document cannot be saved. A wrong id, version or name is told first.
	refusal error
}

func (p Policies) checkInput(ctx context.Context, serverRef string, id uuid.UUID, in PolicyInput) (checkedInput, error) {
	return computePolicies(ctx, p, p.Permission(), serverRef, func(tx *store.Tx, server store.Server) (computation[checkedInput], error) {
		around, err := p.surroundingsOf(ctx, tx, server, id)
		return func() (checkedInput, error) {
			parsed, err := p.parse(in.Source, true)
			checked := checkedInput{PolicyInput: in, refusal: explainProblems(err)}
			if err == nil {
				checked.document, checked.warnings = parsed.JSON(), append([]policy.Problem{}, parsed.WarningsFor(around.tools(), around.audience)...)
				checked.novelty = noveltyOf(parsed)
			}
			if !json.Valid(in.Source) && utf8.Valid(in.Source) {
				checked.text = string(in.Source)
			}
			return checked, nil
		}, err
	})
}

func (p Policies) save(ctx context.Context, tx *store.Tx, next store.Policy, in checkedInput) (done edit[SavedPolicy], err error) {
	if in.Name != "" || next.Name == "" {
		if next.Name, err = cleanName("name", in.Name); err != nil {
			return done, err
		}
	}
	if in.refusal != nil {
		return done, in.refusal
	}
	if in.novelty != "" {
		if err := refuseDuringUpgrade(ctx, tx, in.novelty); err != nil {
			return done, err
		}
	}
	next.Version++
	next.Document, next.Source, next.Author = in.document, in.text, p.org.Who.Actor()
	if err := tx.SavePolicy(ctx, next); err != nil {
		if p.guardrails {
			return done, nameTaken(err, "a guardrail", next.Name)
		}
		return done, nameTaken(err, "a policy", next.Name)
	}
	if next.Version == 1 {
		if err := checkBound(ctx, tx.CountPolicies, maxPolicies, "policies"); err != nil {
			return done, err
		}
	}
	if err := checkBound(ctx, tx.PolicyMebibytes, maxPolicyMebibytes, "MiB of policies"); err != nil {
		return done, err
	}
	saved := SavedPolicy{Warnings: in.warnings}
	if saved.Policy, err = tx.Policy(ctx, next.ServerID, next.ID); err == nil && p.guardrails {
		saved.Coverage, saved.CheckSecret, err = p.org.Guardrails.saveCoverage(ctx, tx, saved.ID, in.Coverage)
	}
	return edit[SavedPolicy]{id: saved.ID, name: saved.Name, after: &saved}, err
}

func parsePolicy(source []byte) (*policy.Policy, error) {
	parsed, err := policy.Parse(source)
	return parsed, explainProblems(err)
}

// parseSubmitted reads a document that is not stored, within the limits of saving.
func (p Policies) parseSubmitted(source []byte) (*policy.Policy, error) {
	parsed, err := p.parse(source, true)
	return parsed, explainProblems(err)
}

func explainProblems(err error) error {
	if problems, ok := errors.AsType[policy.Problems](err); ok {
		return &Error{Kind: Invalid, Field: "document", Message: "The policy is not valid: " + problems[0].Message, Problems: problems}
	}
	return err
}

// Delete removes a policy that no grant is under or has as its shadow.
func (p Policies) Delete(ctx context.Context, serverRef, id string) error {
	_, err := changePolicies(ctx, p, "delete", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Policy], _ error) {
		before, err := findPolicy(ctx, tx, server, id)
		if err != nil {
			return done, err
		}
		if err := refuseIfOpenUnder(ctx, tx, before); err != nil {
			return done, err
		}
		if err := refuseIfShadow(ctx, tx, before); err != nil {
			return done, err
		}
		if before.GrantCount > 0 {
			return done, refuse(Conflict, "Grants are under this policy (%d). Move or revoke them first.", before.GrantCount)
		}
		return edit[store.Policy]{id: before.ID, name: before.Name, before: &before}, tx.DeletePolicy(ctx, before.ID)
	})
	return err
}

// PolicyName returns a name as it would be saved, or why it would be refused.
func PolicyName(typed string) (string, error) { return cleanName("policy's name", typed) }
