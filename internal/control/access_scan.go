package control

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// The review's work is counted as a decision's is, in steps of about a nanosecond. A batch is one
// transaction, and then one turn on a CPU.
const (
	maxPageSteps, maxBatchSteps = 1_000_000_000, 50_000_000
	stepsPerBatch               = 2_000_000
	stepsPerCaller              = 20_000
	stepsPerOutlook             = 500
	// This is for each byte that a catalogue or a policy takes once it is compiled.
	stepsPerLoadedByte = 5

	maxBatchCallers     = store.MaxPageSize + 1
	maxBatchPolicyBytes = 32 << 20
)

// accessCursor is how far the review has come. With no Tool and no Denied, the agent is finished.
type accessCursor struct {
	Server uuid.UUID
	Owner  string
	Agent  uuid.UUID
	// Tool is the agent's last that was listed. Those denied since are counted, as their names may be hidden.
	Tool   string
	Denied uint
}

// accessScan fills one page of the review.
type accessScan struct {
	query AccessQuery
	user  *uuid.UUID
	size  int

	at           accessCursor
	items        []ToolAccess
	steps, bytes int
	// full is set once an item has been found that the page has no room for.
	full bool
}

// accessBatch is some of one server's callers, with all that governs them.
type accessBatch struct {
	server     store.Server
	callers    []store.Access
	documents  map[uuid.UUID]json.RawMessage
	guardrails judge.Guardrails
	snapshot   *catalogue.Snapshot
	tools      []policy.Tool

	policies           map[uuid.UUID]*policy.Policy
	steps, policyBytes int
}

// loadBatch reads the next callers. Its computation reports whether it has finished the server.
func (s *accessScan) loadBatch(ctx context.Context, tx *store.Tx) (computation[bool], error) {
	s.steps += stepsPerBatch
	finished := func() (bool, error) { return true, nil }
	server, err := tx.Server(ctx, s.at.Server.String())
	if errors.Is(err, store.ErrNotFound) || err == nil && server.Paused {
		return finished, nil
	} else if err != nil {
		return nil, err
	}
	b := accessBatch{server: server, documents: map[uuid.UUID]json.RawMessage{}, policies: map[uuid.UUID]*policy.Policy{}}
	b.callers, err = tx.CallersToReview(ctx, server, store.CallerFilter{
		UserID: s.user, Owner: s.at.Owner, AgentID: s.at.Agent, Inclusive: s.at.Tool != "" || s.at.Denied > 0,
		Connecting: slices.DeleteFunc(slices.Clone(store.Roles), func(role store.Role) bool { return !RolesCan([]store.Role{role}, ConnectAgents) }),
	}, maxBatchCallers)
	if err != nil || len(b.callers) == 0 {
		return finished, err
	}
	for _, caller := range b.callers {
		if id := caller.PolicyID; id != nil && caller.PolicyVersion != nil && b.documents[*id] == nil {
			if b.documents[*id], err = tx.PolicyDocument(ctx, *id, *caller.PolicyVersion); err != nil {
				return nil, err
			}
			s.steps += stepsPerBatch/10 + len(b.documents[*id])
		}
	}
	tools, err := tx.Catalogue(ctx, server.ID)
	if err != nil {
		return nil, err
	}
	guardrails, err := tx.GuardrailsWithDocuments(ctx)
	return func() (_ bool, err error) {
		b.snapshot = catalogue.NewSnapshot(server, tools)
		b.tools = s.query.tools(b.snapshot)
		b.guardrails, err = judge.ParseGuardrails(slices.DeleteFunc(guardrails, func(g store.Guardrail) bool { return !g.CoversServer(server.ID) }))
		if s.steps += stepsPerCaller*len(b.callers) + stepsPerLoadedByte*b.snapshot.Bytes(); err != nil {
			return false, err
		}
		for _, g := range b.guardrails {
			s.steps += stepsPerLoadedByte * g.Policy.Bytes()
		}
		if len(b.tools) == 0 {
			return true, nil
		}
		done, err := s.judgeBatch(&b)
		s.steps += b.steps + stepsPerLoadedByte*b.policyBytes
		return done && len(b.callers) < maxBatchCallers, err
	}, err
}

// tools returns those that the query asks about, by name. Asked of one server, a name need not be in its catalogue.
func (q AccessQuery) tools(snapshot *catalogue.Snapshot) []policy.Tool {
	tools := snapshot.Tools()
	if q.Tool != "" && q.Server != "" {
		tools = []policy.Tool{snapshot.Tool(q.Tool)}
	}
	tools = slices.DeleteFunc(tools, func(tool policy.Tool) bool {
		return q.Tool != "" && tool.Name != q.Tool || q.Category != "" && tool.Category != q.Category
	})
	slices.SortFunc(tools, func(a, b policy.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

// judgeBatch reports whether it came to the batch's end.
func (s *accessScan) judgeBatch(b *accessBatch) (done bool, _ error) {
	for rest := b.callers; len(rest) > 0; {
		var grants []*judge.Caller
		for first := rest[0]; len(rest) > 0 && rest[0].AgentID == first.AgentID && rest[0].Owner == first.Owner; rest = rest[1:] {
			caller, err := b.caller(rest[0])
			if err != nil {
				return false, err
			}
			if grants = append(grants, caller); b.policyBytes > 3*maxBatchPolicyBytes {
				return false, errTooManyGrants(caller)
			}
		}
		slices.SortFunc(grants, func(a, b *judge.Caller) int { return slices.Compare(a.GrantID[:], b.GrantID[:]) })
		if done, err := s.judgeAgent(b, grants); !done || len(rest) > 0 && b.spent() {
			return false, err
		}
	}
	return true, nil
}

// errTooManyGrants is for an agent whose grants pass a batch's bounds by themselves: they are judged together.
func errTooManyGrants(c *judge.Caller) error {
	return refuse(Conflict, "The agent %q has too many grants with large policies on %s to review. Revoke some, or filter it out.", c.AgentName, c.ServerSlug)
}

func (b *accessBatch) spent() bool {
	return b.steps > maxBatchSteps || b.policyBytes > maxBatchPolicyBytes
}

func (b *accessBatch) caller(access store.Access) (_ *judge.Caller, err error) {
	var own *policy.Policy
	if id := access.PolicyID; id != nil && b.documents[*id] != nil {
		if own = b.policies[*id]; own == nil {
			if own, err = policy.Parse(b.documents[*id]); err != nil {
				return nil, err
			}
			b.policies[*id], b.policyBytes = own, b.policyBytes+own.Bytes()
		}
	}
	return &judge.Caller{Access: access, ServerPaused: b.server.Paused, Policies: b.guardrails.Stack(own, access), Catalogue: b.snapshot}, nil
}

// judgeAgent lists the tools that are left for one agent, and reports whether it came to their end.
func (s *accessScan) judgeAgent(b *accessBatch, grants []*judge.Caller) (done bool, _ error) {
	at, tools := accessCursor{Server: b.server.ID, Owner: grants[0].Owner, Agent: grants[0].AgentID}, b.tools
	if at.Owner == s.at.Owner && at.Agent == s.at.Agent {
		at, tools = s.at, slices.DeleteFunc(slices.Clone(tools), func(tool policy.Tool) bool { return tool.Name <= s.at.Tool })
		tools = tools[min(at.Denied, uint(len(tools))):]
	}
	for i, tool := range tools {
		if i > 0 && b.steps > maxBatchSteps {
			return false, nil
		}
		by, outlook, err := b.widest(grants, tool)
		switch {
		case err != nil:
			return false, err
		case outlook.Access == policy.AccessDenied:
			at.Denied++
		case len(s.items) == s.size || s.bytes > store.MaxPageBytes:
			s.full = true
			return false, nil
		default:
			s.items, s.bytes = append(s.items, toolAccess(by, tool, outlook)), s.bytes+len(tool.Name)+len(outlook.Rule)
			at.Tool, at.Denied = tool.Name, 0
		}
		s.at = at
	}
	at.Tool, at.Denied = "", 0
	s.at = at
	return true, nil
}

// widest finds the first of an agent's grants that gives it most.
func (b *accessBatch) widest(grants []*judge.Caller, tool policy.Tool) (by *judge.Caller, best judge.Outlook, _ error) {
	for _, grant := range grants {
		if b.steps > maxPageSteps {
			return nil, best, errTooManyGrants(grant)
		}
		outlook := grant.Outlook(tool.Name)
		if b.steps += stepsPerOutlook + outlook.Steps; by == nil || outlook.Access < best.Access {
			by, best = grant, outlook
		}
	}
	return by, best, nil
}

func toolAccess(by *judge.Caller, tool policy.Tool, outlook judge.Outlook) ToolAccess {
	row := ToolAccess{
		UserID: by.OwnerID, UserEmail: by.Owner, AgentName: by.AgentName, ServerID: by.ServerID, ServerSlug: by.ServerSlug,
		Tool: tool.Name, Category: tool.Category, Access: outlook.Access.String(), Rule: outlook.Rule, PolicyID: by.PolicyID,
	}
	if by.AgentID != uuid.Nil {
		row.AgentID = new(by.AgentID)
	}
	if g := outlook.Guardrail; g != nil {
		row.GuardrailID, row.Guardrail = new(g.ID), g.Name
	}
	return row
}
