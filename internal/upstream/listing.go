package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/store"
)

// Bounds on a catalogue.
const (
	MaxTools          = 10_000
	MaxCatalogueBytes = 32 << 20
)

var errTooLarge = fmt.Errorf("the catalogue is over %d MiB", MaxCatalogueBytes>>20)

// Listing is what a server says about itself.
type Listing struct {
	Name, Version string
	Revision      mcp.Revision
	Tools         []mcp.Value
	Offers        risk.Offers
	Lists         store.Lists
}

// List reads the endpoint's whole catalogue. Its error is fit to show.
func (e *Endpoint) List(ctx context.Context) (Listing, error) {
	listing, probe, err := e.listByAnyHandshake(ctx)
	switch status := int(probe.status.Load()); {
	case err == nil:
		return listing, nil
	case probe.received.Load() > MaxCatalogueBytes:
		return Listing{}, errTooLarge
	case probe.noRoom.Load():
		return Listing{}, fair.ErrNoRoom
	case probe.noToken.Load() != nil:
		return Listing{}, probe.noToken.Load()
	case status == http.StatusUnauthorized:
		return Listing{}, UnauthorisedError{errors.New(e.ExplainStatus(status))}
	case status != 0 && e.usesLegacySSE(ctx):
		return Listing{}, ErrOldTransport
	case status >= http.StatusBadRequest:
		return Listing{}, errors.New(e.ExplainStatus(status))
	}
	return Listing{}, errors.New(e.Explain(err))
}

// listByAnyHandshake starts again with initialize where server/discover is ignored, or answered with
// something that breaks the connection. A plain refusal of it the SDK handles itself.
func (e *Endpoint) listByAnyHandshake(ctx context.Context) (Listing, *listingClient, error) {
	listing, probe, err := e.listOnce(ctx, discoverBriefly)
	ignored := errors.Is(err, errDiscoverIgnored)
	garbled := failedHandshake(err) && probe.firstStatus.Load()/100 == 2
	if ctx.Err() != nil || !ignored && !garbled {
		return listing, probe, err
	}
	listing, probe, err = e.listOnce(ctx, initializeOnly)
	if refused := slices.Contains([]int64{http.StatusOK, http.StatusBadRequest, http.StatusNotFound}, probe.status.Load()); ignored && failedHandshake(err) && refused {
		return e.listOnce(ctx, discoverPatiently) // it may only have been slow, and know no initialize
	}
	return listing, probe, err
}

func (e *Endpoint) listOnce(ctx context.Context, begin handshake) (Listing, *listingClient, error) {
	probe := &listingClient{endpoint: e}
	probe.interceptor.Transport = &sdk.StreamableClientTransport{
		Endpoint: e.URL.String(), HTTPClient: &http.Client{Transport: probe, CheckRedirect: e.client.CheckRedirect},
		MaxRetries: -1, DisableStandaloneSSE: true, MaxEventSize: -1,
	}
	listing, err := list(ctx, &probe.interceptor, begin)
	return listing, probe, err
}

// Scan reads the whole catalogue of a server that a user names on their own machine.
func Scan(ctx context.Context, rawURL string, headers map[string]string) (Listing, error) {
	endpoint, err := Direct(rawURL, headers)
	if err != nil {
		return Listing{}, err
	}
	return endpoint.List(ctx)
}

// ListFrom reads the whole catalogue of the server at the other end of a transport.
func ListFrom(ctx context.Context, transport sdk.Transport) (Listing, error) {
	return list(ctx, &toolInterceptor{Transport: transport}, discoverPatiently)
}

// Servers hide tools from a client that lacks what they need, so this one claims it all. It is
// never asked to deliver, as it calls no tool.
var fullCapabilities = &sdk.ClientCapabilities{
	RootsV2:     &sdk.RootCapabilities{},     //nolint:staticcheck // older servers still look for it
	Sampling:    &sdk.SamplingCapabilities{}, //nolint:staticcheck // and for this
	Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.FormElicitationCapabilities{}, URL: &sdk.URLElicitationCapabilities{}},
}

func list(ctx context.Context, interceptor *toolInterceptor, begin handshake) (Listing, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "toolgate", Version: "1"}, &sdk.ClientOptions{Capabilities: fullCapabilities})
	session, err := begin(ctx, client, interceptor)
	if err != nil {
		return Listing{}, handshakeError{err}
	}
	defer session.Close()

	hello := session.InitializeResult()
	listing := Listing{Revision: mcp.Revision(hello.ProtocolVersion)}
	if hello.ServerInfo != nil {
		listing.Name, listing.Version = hello.ServerInfo.Name, hello.ServerInfo.Version
	}
	offered := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{})
	listing.Tools, err = listTools(ctx, session, interceptor)
	if err != nil && (offered.Tools != nil || !refusedWith(err, mcp.CodeMethodNotFound)) {
		return Listing{}, err
	}
	listing.listPromptsAndResources(ctx, session, offered)
	return listing, nil
}

func listTools(ctx context.Context, session *sdk.ClientSession, interceptor *toolInterceptor) ([]mcp.Value, error) {
	var tools []mcp.Value
	size, seen := 0, map[string]bool{}
	for cursor := ""; ; {
		page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		// Some servers end their list with an empty cursor, and then refuse it or start again.
		if cursor == emptyCursor && refusedWith(err, mcp.CodeInvalidParams) {
			return tools, nil
		} else if err != nil {
			return nil, err
		}
		raw := interceptor.takePage()
		found, err := mcp.ParseArray(raw)
		if err != nil {
			return nil, fmt.Errorf("the list of tools cannot be read: %w", err)
		}
		if cursor == emptyCursor && (len(found) == 0 || hasDuplicateName(tools, found[0])) {
			return tools, nil
		}
		tools, size, cursor = append(tools, found...), size+len(raw), page.NextCursor
		switch {
		case len(tools) > MaxTools:
			return nil, fmt.Errorf("the catalogue has over %d tools", MaxTools)
		case size > MaxCatalogueBytes:
			return nil, errTooLarge
		case cursor == "":
			return tools, nil
		case seen[cursor] || len(seen) > MaxTools:
			return nil, errors.New("the list of tools never ends: its cursor loops")
		}
		seen[cursor] = true
	}
}

func hasDuplicateName(tools []mcp.Value, tool mcp.Value) bool {
	nameOf := func(definition mcp.Value) string {
		members, _ := mcp.ParseObject(definition)
		return members.Text("name")
	}
	name := nameOf(tool)
	return slices.ContainsFunc(tools, func(other mcp.Value) bool { return nameOf(other) == name })
}
