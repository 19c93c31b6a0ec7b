package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/store"
)

const (
	maxProviderReply = 1 << 20
	// graphGroupsURL stands in for the address in Entra's tokens, which may be that of a retired API.
	graphGroupsURL = "https://graph.microsoft.com/v1.0/me/getMemberObjects"
)

// providerClaims is what an identity provider says of a person.
type providerClaims struct {
	subject, email string
	// verified is nil if the provider does not say.
	verified *bool
	// hostedDomain is Google's word on which company the account belongs to.
	hostedDomain string
	groups       []string
	// groupsUnknown is why the groups could not be learnt. That is not the same as having none.
	groupsUnknown error
}

func (p providerClaims) hasUsableEmail() bool {
	return p.email != "" && (p.verified == nil || *p.verified)
}

func (p providerClaims) errNoEmail() error {
	if p.email == "" {
		return refuse(Forbidden, "The identity provider gave no e-mail address.")
	}
	return refuse(Forbidden, "The identity provider says that the address %s is not verified.", p.email)
}

func (p providerClaims) errGroupsUnknown() error {
	return refuse(Forbidden, "Your groups could not be learnt, and your access depends on them: %v. Ask an administrator.", p.groupsUnknown)
}

func readClaims(subject string, claims map[string]any, groupsClaim string) providerClaims {
	person := providerClaims{subject: subject}
	person.hostedDomain, _ = claims["hd"].(string)
	// Entra has no email for someone without a mailbox, only a sign-in name of the same form.
	for _, name := range []string{"email", "preferred_username", "upn"} {
		typed, _ := claims[name].(string)
		if email, err := cleanEmail(typed); err == nil {
			person.email = email
			break
		}
	}
	// xms_edov is Entra's optional word that the address is in a domain of the tenant's.
	for _, name := range []string{"xms_edov", "email_verified"} {
		if said := claims[name]; said != nil && claims["email"] != nil {
			person.verified = new(said == true || said == "true") // some providers send it as text
		}
	}
	listed, isList := claims[groupsClaim].([]any)
	if !isList {
		listed = []any{claims[groupsClaim]}
	}
	for _, group := range listed {
		if name, ok := group.(string); ok && name != "" {
			person.groups = append(person.groups, name)
		}
	}
	return person
}

// completeClaims adds what the ID token leaves to UserInfo or, for a long list of groups, to another address.
func (c signOnClient) completeClaims(ctx context.Context, asPerson *http.Client, identity issuer.Token) providerClaims {
	claims, groupsClaim := identity.Claims, c.provider.GroupsClaim
	var unknown error
	if c.metadata.UserInfoURL != "" && (claims[groupsClaim] == nil || claims["email"] == nil) {
		var info map[string]any
		if unknown = askProvider(ctx, asPerson, c.metadata.UserInfoURL, "", &info); unknown == nil && info["sub"] != identity.Subject {
			info, unknown = nil, errors.New("UserInfo is about another subject than the ID token")
		}
		if claims["email"] == nil && info["email"] != nil {
			claims["email"], claims["email_verified"] = info["email"], info["email_verified"]
		}
		if claims[groupsClaim] == nil {
			claims[groupsClaim] = info[groupsClaim]
		}
	}
	person := readClaims(identity.Subject, claims, groupsClaim)
	names, _ := claims["_claim_names"].(map[string]any)
	source, _ := names[groupsClaim].(string)
	switch {
	case claims[groupsClaim] != nil:
	case source != "" || claims["hasgroups"] == true:
		person.groups, person.groupsUnknown = groupsFromElsewhere(ctx, asPerson, claims, source)
	default:
		person.groupsUnknown = unknown
	}
	return person
}

func groupsFromElsewhere(ctx context.Context, asPerson *http.Client, claims map[string]any, source string) ([]string, error) {
	sources, _ := claims["_claim_sources"].(map[string]any)
	pointer, _ := sources[source].(map[string]any)
	endpoint, _ := pointer["endpoint"].(string)
	if host := issuerHost(endpoint); host == "graph.windows.net" || host == "graph.microsoft.com" {
		endpoint = graphGroupsURL
	}
	if !strings.HasSuffix(endpoint, "/getMemberObjects") || issuer.CheckURL(endpoint) != nil {
		return nil, errors.New("the ID token leaves them out, and points to nowhere that Toolgate can ask")
	}
	var reply struct{ Value []string }
	err := askProvider(ctx, asPerson, endpoint, `{"securityEnabledOnly": false}`, &reply)
	if err == nil && reply.Value == nil {
		err = errors.New("the address that the ID token points to gave no list")
	}
	return reply.Value, err
}

// askProvider gets a JSON answer, or posts for one if there is a body.
func askProvider(ctx context.Context, client *http.Client, url, body string, reply any) error {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	if request.Header.Set("Accept", "application/json"); body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered HTTP %d", url, response.StatusCode)
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxProviderReply)).Decode(reply) != nil {
		return fmt.Errorf("%s did not answer with JSON", url)
	}
	return nil
}

// checkDomain refuses someone from outside the provider's allowed domains. Anyone can open a Google
// account under a company's address, so there only the hosted domain counts.
func checkDomain(provider store.IdentityProvider, person providerClaims) error {
	domain := strings.ToLower(person.hostedDomain)
	vouched := person.verified != nil && *person.verified || !isSharedIssuer(provider.Issuer) && person.hasUsableEmail()
	if domain == "" && vouched && issuerHost(provider.Issuer) != googleHost {
		domain = person.email[strings.LastIndex(person.email, "@")+1:]
	}
	if len(provider.AllowedDomains) > 0 && !slices.Contains(provider.AllowedDomains, domain) {
		return refuse(Forbidden, "The identity provider does not place %s in one of this organisation's allowed domains.", person.email)
	}
	return nil
}
