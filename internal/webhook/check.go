package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	strict "github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	maxAnswer = 64 << 10
	maxReason = 1000
	// A node keeps a few connections open for each of the organisations that asked last.
	maxTransports, idlePerHost = 256, 16
)

// Question is what an outside check is told of a call.
type Question struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Server    string          `json:"server"`
	// User is null for an agent that nobody owns.
	User  *questionUser `json:"user"`
	Agent questionAgent `json:"agent"`
}

type questionUser struct {
	ID     uuid.UUID `json:"id"`
	Email  string    `json:"email"`
	Groups []string  `json:"groups"`
}

type questionAgent struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
}

// NewQuestion describes a grant's call.
func NewQuestion(caller store.Access, tool string, arguments json.RawMessage) Question {
	q := Question{Tool: tool, Arguments: arguments, Server: caller.ServerSlug, Agent: questionAgent{caller.AgentID, caller.AgentName}}
	if len(arguments) == 0 || string(arguments) == "null" {
		q.Arguments = json.RawMessage("{}")
	}
	if caller.OwnerID != nil {
		q.User = &questionUser{*caller.OwnerID, caller.Owner, append([]string{}, caller.Groups...)}
	}
	return q
}

// Answer is an outside check's word on a call.
type Answer struct {
	Allow  bool
	Reason string
}

// Checker asks guardrails' outside checks.
type Checker struct {
	guard      *egress.Guard
	keys       *secret.Keyring
	transports *otter.Cache[string, *http.Transport]
}

// NewChecker returns one that reaches them through the guard.
func NewChecker(guard *egress.Guard, keys *secret.Keyring) *Checker {
	return &Checker{guard, keys, otter.Must(&otter.Options[string, *http.Transport]{
		MaximumSize: maxTransports,
		OnDeletion:  func(gone otter.DeletionEvent[string, *http.Transport]) { gone.Value.CloseIdleConnections() },
	})}
}

// Ask posts a signed question. An error's text completes "An outside check …", and is fit for an agent to see.
func (c *Checker) Ask(ctx context.Context, orgSlug string, g store.Guardrail, question Question) (none Answer, _ error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(g.CheckTimeoutMS)*time.Millisecond)
	defer cancel()
	request, err := c.request(ctx, g, question)
	if err != nil {
		return none, errors.New("has settings that cannot be read")
	}
	transport, _ := c.transports.ComputeIfAbsent(orgSlug, func() (*http.Transport, bool) {
		transport := c.guard.Transport(orgSlug)
		transport.MaxIdleConnsPerHost = idlePerHost
		return transport, false
	})
	var body []byte
	response, err := transport.RoundTrip(request) // a bare transport follows no redirect
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	}
	var answer struct {
		Allow  *bool  `json:"allow"`
		Reason string `json:"reason"`
	}
	_, blocked := errors.AsType[*egress.BlockedError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return none, fmt.Errorf("did not answer within %d ms", g.CheckTimeoutMS)
	case blocked:
		return none, errors.New("is at a private address that the operator has not allowed")
	case err != nil:
		return none, errors.New("could not be reached")
	case response.StatusCode/100 != 2:
		return none, fmt.Errorf("answered with status %d", response.StatusCode)
	case strict.Unmarshal(body, &answer) != nil || answer.Allow == nil:
		return none, errors.New(`did not answer with "allow": true or false`)
	}
	return Answer{*answer.Allow, store.CleanText(answer.Reason, maxReason)}, nil
}

func (c *Checker) request(ctx context.Context, g store.Guardrail, question Question) (*http.Request, error) {
	target, err := OpenTarget(c.keys, g.ID, g.Sealed)
	if err != nil {
		return nil, err
	}
	content, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	request, err := target.post(ctx, uuid.NewString(), content)
	if err == nil {
		request.Header["Idempotency-Key"] = nil // not sent; it lets net/http ask again if an idle connection has closed
	}
	return request, err
}
