// Package scim serves SCIM 2.0 (RFC 7643 and RFC 7644) as directories really send it. It translates
// between the protocol and [control.Directory], which has the rules.
package scim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/fair"
)

const messageSchemas = "urn:ietf:params:scim:api:messages:2.0:"

// object is a resource, a message, or a complex value.
type object = map[string]any

type server struct {
	service *control.Service
	log     *slog.Logger
}

type request struct {
	*http.Request
	directory *control.Directory
}

// handler returns the body of its reply, or nil for 204.
type handler func(request) (object, error)

// Mount adds the endpoints to r.
func Mount(r chi.Router, service *control.Service, log *slog.Logger) {
	s := server{service, log}
	r.Route(control.SCIMPathPrefix+"{org}"+control.SCIMPathSuffix, func(r chi.Router) {
		r.Use(middleware.StripSlashes, middleware.SetHeader("Cache-Control", "no-store"), middleware.SetHeader("X-Content-Type-Options", "nosniff"), fair.Replies)
		for route, answer := range map[string]handler{
			"GET /Users": listUsers, "POST /Users": createUser,
			"GET /Users/{id}": getUser, "PUT /Users/{id}": replaceUser, "PATCH /Users/{id}": patchUser, "DELETE /Users/{id}": deleteUser,
			"GET /Groups": listGroups, "POST /Groups": createGroup,
			"GET /Groups/{id}": getGroup, "PUT /Groups/{id}": replaceGroup, "PATCH /Groups/{id}": patchGroup, "DELETE /Groups/{id}": deleteGroup,
			"GET /ServiceProviderConfig": describeService,
			"GET /Schemas":               discover(describeSchemas), "GET /Schemas/{id}": discover(describeSchemas),
			"GET /ResourceTypes": discover(describeTypes), "GET /ResourceTypes/{id}": discover(describeTypes),
		} {
			method, path, _ := strings.Cut(route, " ")
			r.Method(method, path, s.serve(answer))
		}
		r.NotFound(s.serve(func(request) (object, error) { return nil, errNoEndpoint }))
		r.MethodNotAllowed(s.serve(func(r request) (object, error) {
			return nil, &problem{status: http.StatusMethodNotAllowed, detail: "This endpoint does not take " + r.Method + "."}
		}))
	})
}

func (s server) serve(answer handler) http.HandlerFunc {
	return func(writer http.ResponseWriter, r *http.Request) {
		w, status := writer.(*fair.Reply), http.StatusOK
		body, err := s.enter(w, r, answer)
		switch {
		case err != nil:
			p := s.explain(r, err)
			status, body = p.status, p.message()
		case body == nil:
			w.WriteHeader(http.StatusNoContent)
			return
		case r.Method == http.MethodPost:
			status = http.StatusCreated
			w.Header().Set("Location", fmt.Sprint(body["meta"].(object)["location"]))
		}
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		text, _ := w.Render(func(w io.Writer) error { return json.NewEncoder(w).Encode(body) }) // An object holds only what JSON can.
		w.Header().Set("Content-Type", "application/scim+json")
		w.WriteHeader(status)
		_, _ = w.Write(text) // It fails only if the caller has gone.
	}
}

// enter authenticates before the body is read, and then waits for the organisation's turn.
func (s server) enter(w *fair.Reply, r *http.Request, answer handler) (object, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	directory, err := s.service.Directory(r.Context(), chi.URLParam(r, "org"), strings.TrimSpace(token))
	if err != nil {
		return nil, err
	}
	if err := w.Admit(s.service.Gate, directory.OrgID, r); err != nil {
		return nil, control.NotAdmitted(err)
	}
	return answer(request{r, directory})
}

func (r request) id() string { return chi.URLParam(r.Request, "id") }

func (r request) decode(target any) error {
	body, err := io.ReadAll(r.Body)
	if len(body) > fair.MaxBody {
		return &problem{status: http.StatusRequestEntityTooLarge, detail: fmt.Sprintf("The body is over %d MiB.", fair.MaxBody>>20)}
	}
	if err != nil || json.Unmarshal(body, target) != nil {
		return badRequest("invalidSyntax", "The body is not a JSON object of the form that this endpoint takes.")
	}
	return nil
}

// problem is a SCIM error. Its kind is the scimType.
type problem struct {
	status       int
	kind, detail string
}

var errNoEndpoint = &problem{status: http.StatusNotFound, detail: "There is no such endpoint. See /ResourceTypes."}

func badRequest(kind, format string, args ...any) error {
	return &problem{http.StatusBadRequest, kind, fmt.Sprintf(format, args...)}
}

func (p *problem) Error() string { return p.detail }

func (p *problem) message() object {
	message := object{"schemas": []string{messageSchemas + "Error"}, "status": strconv.Itoa(p.status), "detail": p.detail}
	if p.kind != "" {
		message["scimType"] = p.kind
	}
	return message
}

func (s server) explain(r *http.Request, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	refusal, ok := errors.AsType[*control.Error](err)
	switch {
	case !ok:
		if r.Context().Err() == nil {
			s.log.ErrorContext(r.Context(), "a SCIM request failed", "route", r.Pattern, "error", err)
		}
		return &problem{status: http.StatusInternalServerError, detail: "Toolgate could not complete the request. Its log has the cause."}
	case refusal.Field == "filter":
		return &problem{http.StatusBadRequest, "invalidFilter", refusal.Message}
	case refusal.Kind == control.Invalid:
		return &problem{http.StatusBadRequest, "invalidValue", refusal.Message}
	case refusal.Kind == control.Conflict && refusal.Field != "":
		return &problem{http.StatusConflict, "uniqueness", refusal.Message}
	}
	return &problem{status: int(refusal.Kind), detail: refusal.Message}
}
