package relay

import (
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/upstream"
)

// Headers cross by allow-list. A client's cookies and query string never do, since they could change what
// the server does under our credentials.
var (
	headersToServer = []string{"Accept", "Accept-Language", "Traceparent", "Tracestate", "Baggage"}
	headersToClient = []string{"Allow", "Content-Language", "Retry-After", "Traceparent", "Tracestate", "Traceresponse"}
)

// These values are shared by all requests, so nothing may write to them.
var (
	userAgent    = []string{"toolgate"}
	uncompressed = []string{"identity"}
	jsonType     = []string{mcp.MediaJSON}
)

func (x *exchange) crosses(name string, listed []string) bool {
	if strings.HasPrefix(name, "Mcp-") {
		// A CGI server reads Mcp-Session_Id as Mcp-Session-Id.
		return name != mcp.HeaderSession && (strings.HasPrefix(name, mcp.HeaderParamPrefix) || !strings.Contains(name, "_"))
	}
	return slices.Contains(listed, name) || slices.Contains(x.Calls.Caller.Server.PassHeaders, name) && !upstream.IsIdentityHeader(name)
}

func (x *exchange) serverHeaders() http.Header {
	header := make(http.Header, 8)
	for name, values := range x.Header {
		if x.crosses(name, headersToServer) {
			header[name] = values
		}
	}
	// Compression makes servers hold events back.
	header["User-Agent"], header["Accept-Encoding"] = userAgent, uncompressed
	if x.Method == http.MethodPost {
		header["Content-Type"] = jsonType
	}
	if ticket := x.Calls.Sole(); ticket != nil && x.Handles.HasTasks() && header[mcp.HeaderName] != nil && ticket.MirroredName() != "" {
		header.Set(mcp.HeaderName, mcp.EncodeHeader(ticket.MirroredName())) // it may have been a task's handle
	}
	if ticket := x.Calls.Sole(); ticket != nil && ticket.MaskedArguments() != nil {
		ticket.UpdateMirrors(header, x.Calls.Caller.Catalogue.HeaderArguments(ticket.Name), ticket.MaskedArguments())
	}
	if x.Handles.Session.ID != "" {
		header.Set(mcp.HeaderSession, x.Handles.Session.ID)
		x.sendCookies(header)
	}
	if x.Handles.LastEvent.ID != "" {
		header.Set(mcp.HeaderLastEventID, x.Handles.LastEvent.ID)
	}
	return header
}

func (x *exchange) passHeadersToClient(from http.Header) {
	header := x.sink.Header()
	for name, values := range from {
		if x.crosses(name, headersToClient) && !x.Calls.Caller.Endpoint.HasHeader(name) {
			header[name] = values
		}
	}
	if id := from.Get(mcp.HeaderSession); id != "" {
		header.Set(mcp.HeaderSession, x.Handles.WrapSession(id, x.cookies))
	}
}
