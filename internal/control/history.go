package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/toolgate/toolgate/internal/textdiff"
	"github.com/toolgate/toolgate/store"
)

// PolicyDiff is how one version of a policy differs from another.
type PolicyDiff struct {
	From int    `json:"from" doc:"0 stands for nothing, before the first version"`
	To   int    `json:"to"`
	Diff string `json:"diff" doc:"In unified format, and empty if they are the same"`
}

// readPolicy is read for something that belongs to a policy.
func readPolicy[T any](ctx context.Context, p Policies, serverRef, id string, query func(*store.Tx, store.Policy) (T, error)) (T, error) {
	return readPolicies(ctx, p, serverRef, func(tx *store.Tx, server store.Server) (none T, _ error) {
		current, err := findPolicy(ctx, tx, server, id)
		if err != nil {
			return none, err
		}
		return query(tx, current)
	})
}

func findVersion(ctx context.Context, tx *store.Tx, current store.Policy, version int) (store.PolicyVersion, error) {
	found, err := tx.PolicyVersion(ctx, current.ID, version)
	if errors.Is(err, store.ErrNotFound) {
		return found, refuse(NotFound, "The policy has no version %d. Its latest is %d.", version, current.Version)
	}
	return found, err
}

// History lists a policy's versions, newest first.
func (p Policies) History(ctx context.Context, serverRef, id string, page store.Page) (store.List[store.PolicyRevision], error) {
	return readPolicy(ctx, p, serverRef, id, func(tx *store.Tx, current store.Policy) (store.List[store.PolicyRevision], error) {
		return tx.PolicyHistory(ctx, current.ID, page)
	})
}

// Version returns a policy as it was at one version.
func (p Policies) Version(ctx context.Context, serverRef, id string, version int) (store.PolicyVersion, error) {
	return readPolicy(ctx, p, serverRef, id, func(tx *store.Tx, current store.Policy) (store.PolicyVersion, error) {
		return findVersion(ctx, tx, current, version)
	})
}

// Diff compares two versions. Left at zero, to is the current version and from the one before to.
func (p Policies) Diff(ctx context.Context, serverRef, id string, from, to int) (PolicyDiff, error) {
	return computePolicies(ctx, p, View, serverRef, func(tx *store.Tx, server store.Server) (computation[PolicyDiff], error) {
		current, err := findPolicy(ctx, tx, server, id)
		if err != nil {
			return nil, err
		}
		diff := PolicyDiff{To: cmp.Or(to, current.Version)}
		diff.From = cmp.Or(from, diff.To-1)
		var before, after store.PolicyVersion
		if after, err = findVersion(ctx, tx, current, diff.To); err == nil && diff.From != 0 {
			before, err = findVersion(ctx, tx, current, diff.From)
		}
		return func() (PolicyDiff, error) {
			diff.Diff = textdiff.Unified(fmt.Sprint("version ", diff.From), fmt.Sprint("version ", diff.To), diffText(before), diffText(after))
			return diff, nil
		}, err
	})
}

// diffText is a version's text as it was stored. Line ends are no change: a browser sends CRLF whatever was typed.
func diffText(version store.PolicyVersion) string {
	if version.Version == 0 {
		return ""
	}
	text := version.Source
	if text == "" {
		var indented bytes.Buffer
		_ = json.Indent(&indented, version.Document, "", "  ") // Postgres holds it as JSON.
		text = indented.String()
	}
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n"
}

// RollBack saves an earlier version again, as the next one. ifVersion is as in [PolicyInput].
func (p Policies) RollBack(ctx context.Context, serverRef, id string, version, ifVersion int) (SavedPolicy, error) {
	if err := p.org.authorise(p.Permission()); err != nil {
		return SavedPolicy{}, err
	}
	earlier, err := p.Version(ctx, serverRef, id, version)
	if err != nil {
		return SavedPolicy{}, err
	}
	return p.revise(ctx, "rollback", serverRef, id, PolicyInput{Source: policyText(earlier.Source, earlier.Document), IfVersion: ifVersion})
}
