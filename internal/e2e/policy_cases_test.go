package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/cli"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/policy"
)

func TestEveryWayToDecideAgrees(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	for _, c := range policyCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			upstream := stack.NewUpstream(t, c.listedTools(t)...)
			s := s.In(t)
			hasOwners := slices.ContainsFunc(c.Calls, func(each expectedCall) bool { return each.Call.Owner != "" })
			if hasOwners {
				s = stack.Start(t) // an address belongs to one account
			}
			team := s.SignUp()
			server := team.Register(upstream.URL)
			if c.Invalid != "" {
				c.isRefused(t, server)
				return
			}
			c.throughLibrary(t)
			c.throughEval(t)
			c.throughTest(t)
			c.throughServer(t, &owners{stack: s, team: team, server: server}, upstream, false)
			if hasOwners {
				s.SQL(`UPDATE users SET email = id || '@example.com' WHERE id <> '` + team.UserID + `'`) // frees their addresses
			}
			team = s.SignUp()
			c.throughServer(t, &owners{stack: s, team: team, server: team.Register(upstream.URL)}, upstream, true)
		})
	}
}

// listedTools is what the live server lists.
func (c policyCase) listedTools(t *testing.T) (tools []string) {
	for _, tool := range c.Tools {
		tools = append(tools, string(tool))
	}
	// Offline, a case without tools has no categories. It must have none live either.
	if c.Tools != nil || bytes.Contains(c.Policy, []byte(`"categories"`)) {
		return tools
	}
	for _, each := range c.Calls {
		tools = append(tools, stack.JSON(t, stack.Fields{"name": each.Call.Tool, "inputSchema": stack.Fields{"type": "object"}}))
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

func (c policyCase) compile(t *testing.T) (*policy.Policy, *catalogue.Snapshot) {
	parsed := must(policy.Parse(c.Policy))(t)
	if c.Tools == nil {
		return parsed, nil
	}
	var tools []mcp.Tool
	for _, definition := range c.Tools {
		tools = append(tools, must(mcp.ParseTool(mcp.Value(definition)))(t))
	}
	return parsed, catalogue.FromDefinitions(tools)
}

func (c caseCall) grant() string { return cmp.Or(c.Grant, "default") }

func (c caseCall) on(t *testing.T, simulation *judge.Simulation, at time.Time) judge.Verdict {
	access := judge.ImaginaryGrant(c.grant())
	access.Owner, access.Groups = c.Owner, c.Groups
	return must(simulation.Call(access, c.Session, c.Tool, c.Arguments, at))(t)
}

func (e expectedCall) got(t *testing.T, way string, got, want policy.Code) {
	t.Helper()
	if got != want {
		t.Errorf("%s: %q %s is %s, want %s", way, e.Call.Tool, e.Call.Arguments, got, want)
	}
}

// throughLibrary has no counters, so a limited call shows as one with charges.
func (c policyCase) throughLibrary(t *testing.T) {
	parsed, snapshot := c.compile(t)
	for _, each := range c.Calls {
		call := policy.Call{Tool: each.Call.Tool, Arguments: each.Call.Arguments, Grant: policy.Grant{Name: each.Call.grant(), Agent: each.Call.grant()}}
		call.Grant.Owner, call.Grant.Groups, call.Now = each.Call.Owner, each.Call.Groups, cmp.Or(each.Call.At, time.Now())
		call.Known, call.Signals = snapshot.Tool(call.Tool), snapshot.Signals(call.Tool)
		decision, want := parsed.Decide(call), each.Want
		if want == policy.CodeRateLimited && len(decision.Charges) > 0 {
			want = policy.CodeAllowed
		}
		each.got(t, "library", decision.Code, want)
	}
}

func saveFile(t *testing.T, name string, text []byte) string {
	path := filepath.Join(t.TempDir(), name)
	return must(path, os.WriteFile(path, text, 0o600))(t)
}

func (c policyCase) command(t *testing.T, name, stdin string) (status int, output string) {
	args := []string{"policy", name, saveFile(t, "policy.json", c.Policy)}
	if c.Tools != nil {
		args = append(args, "--tools", saveFile(t, "tools.json", []byte(stack.JSON(t, c.Tools))))
	}
	var out strings.Builder
	status = cli.Run(t.Context(), args, strings.NewReader(stdin), &out, &out)
	return status, strings.ReplaceAll(out.String(), args[2], "")
}

func (c policyCase) throughTest(t *testing.T) {
	type step struct {
		caseCall
		Expect policy.Code `json:"expect"`
	}
	var steps []step
	for _, each := range c.Calls {
		steps = append(steps, step{each.Call, each.Want})
	}
	suite := stack.Fields{"policy": saveFile(t, "policy.json", c.Policy), "tests": []stack.Fields{{"calls": steps}}}
	if c.Tools != nil {
		suite["tools"] = saveFile(t, "tools.json", []byte(stack.JSON(t, c.Tools)))
	}
	var out strings.Builder
	if cli.Run(t.Context(), []string{"policy", "test", saveFile(t, "policy.test.json", []byte(stack.JSON(t, suite)))}, nil, &out, &out) != 0 {
		t.Errorf("test: %s", &out)
	}
}

func (c policyCase) throughEval(t *testing.T) {
	if status, output := c.command(t, "check", ""); status != 0 {
		t.Errorf("check exited with %d: %s", status, output)
	}
	var input strings.Builder
	for _, each := range c.Calls {
		input.WriteString(stack.JSON(t, each.Call) + "\n")
	}
	status, output := c.command(t, "eval", input.String())
	lines := slices.Collect(strings.Lines(output))
	if status != 0 || len(lines) != len(c.Calls) {
		t.Fatalf("eval exited with %d: %s", status, output)
	}
	for i, each := range c.Calls {
		var report judge.Report
		must(0, json.Unmarshal([]byte(lines[i]), &report))(t)
		each.got(t, "eval", report.Code, each.Want)
	}
}

// throughServer cannot set the clock, so it compares with simulations that keep the real time.
func (c policyCase) throughServer(t *testing.T, owners *owners, upstream *stack.Upstream, atHub bool) {
	server := owners.server
	parsed, snapshot := c.compile(t)
	saved, twin := server.Policy(withoutWaiting(parsed)), judge.NewSimulation(parsed, snapshot)
	agents, hubs, forwarded := map[[2]string]stack.Agent{}, map[string]stack.Agent{}, upstream.Calls()
	for _, each := range c.Calls {
		call := each.Call
		grant, session := [2]string{call.grant()}, [2]string{call.grant(), call.Session}
		if call.Owner != "" {
			grant[0], session[0] = call.Owner, call.Owner
			agents[grant] = owners.agentOf(call.Owner, call.Groups, saved)
		}
		if _, ok := agents[grant]; !ok {
			agents[grant] = server.Grant(saved, stack.Fields{"name": call.grant()})
		}
		caller, tool := agents[grant], call.Tool
		if atHub {
			if _, ok := hubs[caller.AgentID]; !ok {
				hubs[caller.AgentID] = owners.team.AtHub(caller.AgentID)
			}
			caller, tool = hubs[caller.AgentID], server.Tool(call.Tool)
		}
		if session[1] += "."; agents[session].URL == "" {
			agents[session] = caller.Initialize()
		}

		fresh := call.on(t, judge.NewSimulation(parsed, snapshot), time.Now())
		body := stack.Fields{"tool": call.Tool, "grant_id": agents[grant].Grant.ID}
		if call.Arguments != nil {
			body["arguments"] = call.Arguments
		}
		saved.Do(http.MethodPost, "/evaluate", body).Want(http.StatusOK).
			Has("decision", string(fresh.Verdict), "code", string(fresh.Code), "rule", fresh.Rule, "message", fresh.Message)

		want := call.on(t, twin, time.Now()).Code
		reply := agents[session].Call(tool, string(call.Arguments))
		got := policy.Code(reply.Code())
		if got == "" && reply.Get("error.code").Int() == mcp.CodeInvalidParams {
			got = policy.CodeHidden
		}
		if got == policy.CodeAllowed {
			forwarded++
		}
		mayTurnOver := slices.ContainsFunc(fresh.Charges, func(c policy.Charge) bool { return c.Calendar || c.Window < time.Minute })
		if !mayTurnOver || (got != policy.CodeAllowed && got != policy.CodeRateLimited) {
			each.got(t, "live", got, want)
		}
		if !atHub && c.Tools == nil && parsed.HasExpressions() && len(parsed.Limits()) == 0 {
			owners.replays(t, saved, agents[grant], got)
		}
	}
	if upstream.Calls() != forwarded {
		t.Errorf("%d calls reached the server, but %d were allowed", upstream.Calls(), forwarded)
	}
}

func (c policyCase) isRefused(t *testing.T, server stack.Server) {
	if _, err := policy.Parse(c.Policy); err == nil || !strings.Contains(err.Error(), c.Invalid) {
		t.Errorf("Parse gave %v, want an error with %q", err, c.Invalid)
	}
	if status, output := c.command(t, "check", ""); status != 1 || !strings.Contains(output, c.Invalid) {
		t.Errorf("check exited with %d, want 1 and %q: %s", status, c.Invalid, output)
	}
	server.Do(http.MethodPost, "/policies", stack.Fields{"name": "p", "document": c.Policy}).Want(http.StatusUnprocessableEntity).Says(c.Invalid)
}

// withoutWaiting has a call that needs approval answered at once, since nobody is here to decide.
func withoutWaiting(parsed *policy.Policy) string {
	document, _ := mcp.ParseObject(parsed.JSON())
	return string(document.With("all_tools", document.Object("all_tools").With("approval", mcp.Value(`{"wait":0}`)).Value()).Value())
}
