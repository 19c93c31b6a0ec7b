package control

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

const (
	// A node holds revocationBytes of tokens that are yet to be revoked, each for revocationWait at most.
	revocationBytes   = 64 << 20
	revocationWait    = 30 * time.Minute
	revocationsAtOnce = 16
)

// revokeSoon asks providers to end connections whose deletion has committed. It does not wait, and
// leaves those for which the organisation has no room.
func (s *Service) revokeSoon(ctx context.Context, org uuid.UUID, deleted []store.DeletedConnection) {
	var queued []store.DeletedConnection
	for _, connection := range deleted {
		if acquired := s.unrevoked.TryAcquire(org, connection.Bytes()); acquired {
			queued = append(queued, connection)
		}
	}
	if len(queued) == 0 {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), revocationWait)
		defer cancel()
		for _, connection := range queued {
			s.revoke(ctx, org, connection)
			s.unrevoked.Release(org, connection.Bytes())
		}
	}()
}

func (s *Service) revoke(ctx context.Context, org uuid.UUID, c store.DeletedConnection) {
	if s.revocations.Acquire(ctx, org, 1) != nil {
		return
	}
	defer s.revocations.Release(org, 1)
	authorisation, unopened := upstream.OpenConnection(s.keys, c.ServerID, c.ServerConnection)
	// The CA is the one that the person connected under, since a new one could be made to read the token.
	endpoint, err := s.upstreams.Endpoint(c.OrgSlug, store.Server{ID: c.ServerID, OrgID: org, URL: c.URL, CACertificate: c.CACertificate}, nil)
	if unopened == nil && err == nil {
		endpoint.OAuth().Revoke(ctx, authorisation)
	}
}
