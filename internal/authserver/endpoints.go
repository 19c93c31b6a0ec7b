package authserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/toolgate/toolgate/internal/control"
)

// metadata is the document of RFC 8414.
type metadata struct {
	Issuer            string   `json:"issuer"`
	Authorise         string   `json:"authorization_endpoint"`
	Token             string   `json:"token_endpoint"`
	Register          string   `json:"registration_endpoint"`
	Revoke            string   `json:"revocation_endpoint"`
	ResponseTypes     []string `json:"response_types_supported"`
	ResponseModes     []string `json:"response_modes_supported"`
	GrantTypes        []string `json:"grant_types_supported"`
	GrantProfiles     []string `json:"authorization_grant_profiles_supported"`
	ChallengeMethods  []string `json:"code_challenge_methods_supported"`
	TokenAuthMethods  []string `json:"token_endpoint_auth_methods_supported"`
	RevokeAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
	SendsIssuer       bool     `json:"authorization_response_iss_parameter_supported"`
	ReadsDocuments    bool     `json:"client_id_metadata_document_supported"`
}

func (s server) describe(*http.Request) (metadata, error) {
	base := s.service.Config.PublicURL
	return metadata{
		Issuer: base, Authorise: base + control.AuthorisePath, Token: base + tokenPath, Register: base + registerPath, Revoke: base + revokePath,
		ResponseTypes: []string{"code"}, ResponseModes: []string{"query"}, GrantTypes: control.OAuthGrantTypes, ChallengeMethods: []string{"S256"},
		GrantProfiles:    []string{control.IDJAGProfile},
		TokenAuthMethods: control.ClientAuthMethods, RevokeAuthMethods: control.ClientAuthMethods, SendsIssuer: true, ReadsDocuments: !s.service.Config.DynamicClientsOnly,
	}, nil
}

func (s server) register(r *http.Request) (control.RegisteredClient, error) {
	var in control.ClientMetadata
	if json.NewDecoder(r.Body).Decode(&in) != nil {
		return control.RegisteredClient{}, &control.OAuthError{
			Code: "invalid_client_metadata", Description: fmt.Sprintf("Send client metadata as a JSON object of at most %d KiB.", maxBody>>10),
		}
	}
	return s.service.OAuth.RegisterClient(in)
}

func (s server) token(r *http.Request) (control.Tokens, error) {
	client, err := readForm(r)
	if err != nil {
		return control.Tokens{}, err
	}
	field := r.PostForm.Get
	return s.service.OAuth.IssueTokens(r.Context(), control.TokenRequest{
		Client: client, GrantType: field("grant_type"), Resource: field("resource"), Assertion: field("assertion"),
		Code: field("code"), Verifier: field("code_verifier"), RedirectURI: field("redirect_uri"), RefreshToken: field("refresh_token"),
	})
}

func (s server) revoke(r *http.Request) (struct{}, error) {
	client, err := readForm(r)
	if err == nil {
		err = s.service.OAuth.RevokeToken(r.Context(), client, r.PostForm.Get("token"))
	}
	return struct{}{}, err
}

// readForm fills r.PostForm, and returns who the client says it is.
func readForm(r *http.Request) (client control.ClientCredentials, _ error) {
	malformed := func(reason string) error { return &control.OAuthError{Code: "invalid_request", Description: reason} }
	if r.ParseForm() != nil || len(r.PostForm) == 0 {
		return client, malformed("Send the parameters in the body, as application/x-www-form-urlencoded.")
	}
	for _, values := range r.PostForm {
		if len(values) > 1 {
			return client, malformed("A parameter was sent more than once.")
		}
	}
	client = control.ClientCredentials{ID: r.PostForm.Get("client_id"), Secret: r.PostForm.Get("client_secret")}
	user, password, basic := r.BasicAuth()
	if !basic {
		return client, nil
	}
	// What cannot be unescaped is empty, which is no client's id or secret.
	id, _ := url.QueryUnescape(user)
	secret, _ := url.QueryUnescape(password)
	if client.ID != "" && client.ID != id || client.Secret != "" && client.Secret != secret {
		return client, malformed("The Authorization header and the body give different credentials.")
	}
	return control.ClientCredentials{ID: id, Secret: secret}, nil
}
