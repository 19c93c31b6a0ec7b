package control

import (
	"context"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// maxDirectoryName bounds a directory's names and ids, which may be longer than those that people type here.
const maxDirectoryName = 256

var errSCIMToken = refuse(Unauthenticated, "The SCIM token is missing, wrong, revoked or expired, or is for another URL.")

// Directory is one organisation as the holder of its SCIM token may use it.
type Directory struct {
	OrgID uuid.UUID
	// URL is the base of its endpoints.
	URL string

	who     Identity
	service *Service
}

// Directory enters the organisation with this id, if the token is its SCIM token.
func (s *Service) Directory(ctx context.Context, org, token string) (*Directory, error) {
	hash, ok := secret.SCIMToken.Hash(token)
	if !ok {
		return nil, errSCIMToken
	}
	found, err := s.db.UseSCIMToken(ctx, hash[:])
	if errors.Is(err, store.ErrNotFound) || err == nil && !strings.EqualFold(found.OrgID.String(), org) {
		return nil, errSCIMToken
	} else if err != nil {
		return nil, err
	}
	// As a key, it is held to what a key may hand on.
	who := Identity{Key: &store.APIKey{ID: found.ID, OrgID: found.OrgID, CanApprove: found.CanApprove}, isDirectory: true}
	return &Directory{OrgID: found.OrgID, URL: s.scimURL(found.OrgID), who: who, service: s}, nil
}

// withTokenCheck runs work only if the token has not been ended since the request began.
func withTokenCheck[T any](ctx context.Context, d *Directory, work func(*store.Tx) (T, error)) func(*store.Tx) (T, error) {
	return func(tx *store.Tx) (none T, _ error) {
		if token, err := tx.SCIMToken(ctx); errors.Is(err, store.ErrNotFound) || err == nil && token.ID != d.who.Key.ID {
			return none, errSCIMToken
		} else if err != nil {
			return none, err
		}
		return work(tx)
	}
}

// checkMayHandOn refuses a change that could pass these roles to someone, unless the token's maker could have.
func (d *Directory) checkMayHandOn(roles []store.Role) error {
	if !d.who.Key.CanApprove && RolesCan(roles, Approve) {
		return refuse(Forbidden, "This SCIM token was made by an API key that cannot approve calls, so it cannot make someone able to. Have an admin make a new one.")
	}
	return nil
}

func checkDirectoryName(field, name string, required bool) error {
	switch {
	case required && strings.TrimSpace(name) == "":
		return invalid(field, "The %s is missing.", field)
	case utf8.RuneCountInString(name) > maxDirectoryName:
		return invalid(field, "The %s is over %d characters.", field, maxDirectoryName)
	case strings.ContainsFunc(name, unicode.IsControl):
		return invalid(field, "The %s holds a line break or another control character.", field)
	}
	return nil
}

// valueTaken explains a duplicate, and leaves any other error as it is.
func valueTaken(err error, field, value string) error {
	if errors.Is(err, store.ErrDuplicate) {
		refusal := refuse(Conflict, "The %s %q is taken in this organisation.", field, value)
		refusal.Field = field
		return refusal
	}
	return err
}
