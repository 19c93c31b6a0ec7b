// Package authserver serves the OAuth 2.1 endpoints that MCP clients call. The page on which a
// person consents is the dashboard's, and the rules are in package control.
package authserver

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/toolgate/toolgate/internal/control"
)

const (
	registerPath = "/oauth/register"
	tokenPath    = "/oauth/token"
	revokePath   = "/oauth/revoke"

	maxBody = 32 << 10
)

type server struct {
	router  chi.Router
	service *control.Service
	log     *slog.Logger
}

// Mount adds the endpoints to r.
func Mount(r chi.Router, service *control.Service, log *slog.Logger) {
	s := server{r, service, log}
	route(s, http.MethodGet, "/.well-known/oauth-authorization-server", http.StatusOK, s.describe)
	route(s, http.MethodPost, registerPath, http.StatusCreated, s.register)
	route(s, http.MethodPost, tokenPath, http.StatusOK, s.token)
	route(s, http.MethodPost, revokePath, http.StatusOK, s.revoke)
}

// route opens an endpoint to every origin, which is safe as none of them reads a cookie.
func route[T any](s server, method, path string, success int, answer func(*http.Request) (T, error)) {
	s.router.Options(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
		w.WriteHeader(http.StatusNoContent)
	})
	s.router.MethodFunc(method, path, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		body, err := answer(r)
		if err == nil {
			send(w, success, body)
			return
		}
		status := http.StatusBadRequest
		refusal, ok := errors.AsType[*control.OAuthError](err)
		if !ok {
			s.log.ErrorContext(r.Context(), "an OAuth request failed", "route", path, "error", err)
			status, refusal = http.StatusServiceUnavailable, &control.OAuthError{Code: "temporarily_unavailable", Description: "Try again shortly."}
		} else if refusal.Code == control.OAuthInvalidClient {
			status = http.StatusUnauthorized
			if r.Header.Get("Authorization") != "" {
				w.Header().Set("WWW-Authenticate", `Basic realm="toolgate"`)
			}
		}
		send(w, status, refusal)
	})
}

func send[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}
