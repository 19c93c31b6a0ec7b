package control

import (
	"context"

	"github.com/toolgate/toolgate/store"
)

// Identity is who is asking.
type Identity struct {
	User store.User
}

// Authenticate finds who holds a bearer token.
func (s *Service) Authenticate(ctx context.Context, token string) (Identity, error) {
	return s.signedIn(ctx, token)
}
