package control

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	googleHost       = "accounts.google.com"
	maxProviderText  = 2000
	maxProviderItems = 100
)

var (
	// sharedIssuerHosts vouch for anyone who opens an account with them.
	sharedIssuerHosts = []string{googleHost, "gitlab.com", "slack.com", "appleid.apple.com", "www.linkedin.com", "login.salesforce.com", "huggingface.co"}
	// anyEntraTenant matches Microsoft's issuers that are not one company's. The id is that of personal accounts.
	anyEntraTenant = regexp.MustCompile(`(?i)^https://login\.microsoftonline\.\w+/(common|organizations|consumers|9188040d-6c67-4c5b-b112-36a304b66dad)(/|$)`)
	domainForm     = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)
)

// Provider manages the organisation's own identity provider.
type Provider struct{ org *Org }

// ProviderInput is the whole of a provider's settings.
type ProviderInput struct {
	Issuer, ClientID string
	// ClientSecret may be left empty while the issuer and the client stay the same.
	ClientSecret   string
	Scopes         []string
	GroupsClaim    string
	Required       bool
	Joining        store.Joining
	AllowedDomains []string
}

// SignOnSettings is an organisation's provider, with the addresses that go with it.
type SignOnSettings struct {
	store.IdentityProvider
	RedirectURI string `json:"redirect_uri" doc:"Register it with the provider"`
	SignInURL   string `json:"sign_in_url" doc:"Where people start"`
}

// OrgSignOnPath is where sign-on through an organisation's provider starts. Each has a redirect URI of its own
// under it, so that one tenant's provider cannot be handed another's code.
func OrgSignOnPath(slug string) string { return "/login/org/" + slug }

func (s *Service) signOnSettings(slug string, saved store.IdentityProvider) SignOnSettings {
	start := s.Config.PublicURL + OrgSignOnPath(slug)
	return SignOnSettings{saved, start + "/callback", start}
}

func (s *Service) errSignOnRequired(org store.Organisation) error {
	refusal := refuse(Forbidden, "%s requires single sign-on. Sign in at %s", org.Name, s.Config.PublicURL+OrgSignOnPath(org.Slug))
	refusal.SignOnTo = org.Slug
	return refusal
}

// Blank returns the settings of a provider that has yet to be set up.
func (p Provider) Blank() SignOnSettings {
	return p.org.service.signOnSettings(p.org.Slug, store.IdentityProvider{GroupsClaim: "groups", Joining: store.JoinProvisioned})
}

// Get returns the provider's settings, without its secret.
func (p Provider) Get(ctx context.Context) (SignOnSettings, error) {
	return read(ctx, p.org, ManageOrg, func(tx *store.Tx) (SignOnSettings, error) {
		saved, err := tx.IdentityProvider(ctx)
		if errors.Is(err, store.ErrNotFound) {
			err = refuse(NotFound, "The organisation has no sign-on provider.")
		}
		return p.org.service.signOnSettings(p.org.Slug, saved), err
	})
}

// Linked reports whether the caller's own account is linked to the provider.
func (p Provider) Linked(ctx context.Context) (bool, error) {
	return read(ctx, p.org, ViewOwn, func(tx *store.Tx) (bool, error) { return tx.HasIdentity(ctx, p.org.Who.User.ID) })
}

// Set saves the provider's settings.
func (p Provider) Set(ctx context.Context, in ProviderInput) (SignOnSettings, error) {
	saved, err := change(ctx, p.org, ManageOrg, "sso.update", func(tx *store.Tx) (done edit[store.IdentityProvider], _ error) {
		// Whoever chooses the provider can sign in as any member, for as long as it stays.
		if key := p.org.Who.Key; key != nil && (!key.CanApprove || key.ExpiresAt != nil) {
			return done, refuse(Forbidden, "This API key cannot approve calls, or expires, so it cannot set up a sign-on that would give more.")
		}
		before, err := tx.IdentityProvider(ctx)
		if err == nil {
			done.before = &before
		} else if !errors.Is(err, store.ErrNotFound) {
			return done, err
		}
		after, err := p.withInput(before, in)
		if err == nil && after.Required && !before.Required {
			err = refuseDuringUpgrade(ctx, tx, "Required sign-on")
		}
		if err != nil {
			return done, err
		}
		return edit[store.IdentityProvider]{p.org.ID, after.Issuer, done.before, &after}, tx.SaveIdentityProvider(ctx, after)
	})
	return p.org.service.signOnSettings(p.org.Slug, saved), err
}

func (p Provider) withInput(before store.IdentityProvider, in ProviderInput) (store.IdentityProvider, error) {
	after := store.IdentityProvider{
		Issuer:   strings.TrimSuffix(strings.TrimSpace(in.Issuer), "/.well-known/openid-configuration"),
		ClientID: strings.TrimSpace(in.ClientID), Scopes: append([]string{}, strings.Fields(strings.Join(in.Scopes, " "))...),
		GroupsClaim: cmp.Or(strings.TrimSpace(in.GroupsClaim), "groups"), Required: in.Required, Joining: cmp.Or(in.Joining, store.JoinProvisioned),
		AllowedDomains: mapSlice(in.AllowedDomains, func(typed string) string { return strings.TrimPrefix(normalEmail(typed), "@") }),
	}
	if after.Issuer == before.Issuer && after.ClientID == before.ClientID {
		after.Sealed, after.WorkedAt, after.FailedAt, after.Failure = before.Sealed, before.WorkedAt, before.FailedAt, before.Failure
	}
	if typed := strings.TrimSpace(in.ClientSecret); typed != "" {
		after.Sealed = p.org.service.keys.Seal([]byte(typed), providerRow(p.org.ID))
	}
	return after, checkProvider(after)
}

func checkProvider(p store.IdentityProvider) error {
	if err := issuer.CheckURL(p.Issuer); err != nil {
		return invalidBecause("issuer", err)
	}
	for _, domain := range p.AllowedDomains {
		if !domainForm.MatchString(domain) || len(domain) > 253 {
			return invalid("allowed_domains", "%.100q is not a domain, such as example.com.", domain)
		}
	}
	switch {
	case len(p.Issuer)+len(p.ClientID)+len(p.GroupsClaim)+len(strings.Join(p.Scopes, " ")) > maxProviderText || len(p.Sealed) > 2*maxProviderText:
		return invalid("", "The settings are too long: check what was pasted.")
	case len(p.AllowedDomains) > maxProviderItems:
		return invalid("allowed_domains", "At most %d domains can be allowed.", maxProviderItems)
	case anyEntraTenant.MatchString(p.Issuer):
		return invalid("issuer", "That issuer is not one company's. Use https://login.microsoftonline.com/TENANT-ID/v2.0.")
	case isSharedIssuer(p.Issuer) && len(p.AllowedDomains) == 0:
		return invalid("allowed_domains", "Anyone can get an account at that issuer, so allowed_domains must name your company's.")
	case p.ClientID == "":
		return invalid("client_id", "The client_id is missing.")
	case p.Sealed == nil:
		return invalid("client_secret", "The client_secret is missing. A saved one is kept only while the issuer and the client_id stay the same.")
	case p.Joining != store.JoinProvisioned && p.Joining != store.JoinAnyone:
		return invalid("join", "join must be provisioned or anyone.")
	case p.Required && p.WorkedAt == nil:
		return &Error{Kind: Conflict, Field: "required", Message: "Sign-on can be required only after one has worked with this issuer and client. Save without it, test, and then require it."}
	}
	return nil
}

func issuerHost(issuerURL string) string {
	parsed, err := url.Parse(issuerURL)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
}

func isSharedIssuer(issuerURL string) bool {
	return slices.Contains(sharedIssuerHosts, issuerHost(issuerURL))
}

// Delete ends sign-on through the provider. Its accounts and groups stay.
func (p Provider) Delete(ctx context.Context) error {
	_, err := change(ctx, p.org, ManageOrg, "sso.delete", func(tx *store.Tx) (done edit[store.IdentityProvider], _ error) {
		before, err := tx.IdentityProvider(ctx)
		if err != nil {
			return done, err
		}
		if safe, err := tx.HasAdminWithOwnAccount(ctx); !safe {
			return done, cmp.Or[error](err, refuse(Conflict, "Every admin signs in through this provider, so none could get in without it. Invite one who has a password first."))
		}
		return edit[store.IdentityProvider]{id: p.org.ID, name: before.Issuer, before: &before}, tx.DeleteIdentityProvider(ctx)
	})
	return err
}

func providerRow(org uuid.UUID) string { return "identity provider " + org.String() }

// ResealProvider returns a provider's client secret under the ring's first key.
func ResealProvider(keys *secret.Keyring, v store.SealedValue) ([]byte, error) {
	return keys.Reseal(v.Sealed, providerRow(v.OrgID))
}

// LiftRequiredSignOn lets passwords open an organisation again. It is the operator's, who has the database.
// If no admin has an account outside the provider, it returns the token of an invitation for one.
func LiftRequiredSignOn(ctx context.Context, db *store.DB, slug string) (invitation string, _ error) {
	org, err := db.OrgForSlug(ctx, slug)
	if errors.Is(err, store.ErrNotFound) {
		return "", refuse(NotFound, "there is no organisation with the slug %q", slug)
	} else if err != nil {
		return "", err
	}
	operator := Identity{User: store.User{Email: "The operator"}}
	return store.InTx(ctx, db, org, func(tx *store.Tx) (token string, _ error) {
		if _, err := tx.BeginChange(ctx); err != nil {
			return "", err
		}
		before, err := tx.IdentityProvider(ctx)
		if errors.Is(err, store.ErrNotFound) {
			return "", refuse(NotFound, "%s has no sign-on provider", slug)
		} else if err != nil {
			return "", err
		}
		after := before
		after.Required = false
		if err := errors.Join(tx.SaveIdentityProvider(ctx, after), logChange(ctx, tx, operator, "sso.lift", edit[store.IdentityProvider]{org, after.Issuer, &before, &after})); err != nil {
			return "", err
		}
		if safe, err := tx.HasAdminWithOwnAccount(ctx); safe || err != nil {
			return "", err
		}
		token, hash := secret.InvitationToken.New()
		_, err = tx.CreateInvitation(ctx, store.Invitation{Hash: hash[:], Role: store.RoleAdmin, InvitedBy: operator.Actor(), ExpiresAt: time.Now().Add(invitationLifetime)})
		return token, err
	})
}
