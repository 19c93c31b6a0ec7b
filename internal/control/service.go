// Package control holds the use cases of the control plane. REST and the dashboard both call it.
//
// An organisation's data is reached only through the resources of an [Org], and there only through
// read and change in transaction.go, which authorise first. A change is logged in the transaction
// that makes it. What happens before a caller is in an organisation belongs to the [Service].
package control

import (
	"time"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/tunnel"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// Service is the control plane.
type Service struct {
	Config config.Config
	// Stopping reports whether the node is draining, so that streams can end.
	Stopping func() bool
	// Gate admits requests to the REST API and the dashboard.
	Gate *fair.Gate

	Accounts Accounts
	SignOn   SignOn
	OAuth    OAuth

	db            *store.DB
	keys          *secret.Keyring
	upstreams     *upstream.Pool
	bridges       *tunnel.Hub
	guard         *egress.Guard
	localAttempts limit.Counters
	catalogues    *catalogue.Syncer
	counters      limit.Counters
	marks         limit.Marks
	rebuilder     limit.Rebuilder
	documents     clientDocuments
	issuers       *issuer.Cache
	scans         fair.Pool
	exports       fair.Pool
	exchanges     fair.Pool
	unrevoked     fair.Pool
	revocations   fair.Pool
	tails         tails
	outbox        *mail.Outbox
	changed       func(store.OrgVersion)
}

// Dependencies are what a [Service] is built from.
type Dependencies struct {
	Config     config.Config
	DB         *store.DB
	Keys       *secret.Keyring
	Upstreams  *upstream.Pool
	Bridges    *tunnel.Hub
	Catalogues *catalogue.Syncer
	Counters   limit.Counters
	Marks      limit.Marks
	Rebuilder  limit.Rebuilder
	Guard      *egress.Guard
	Outbox     *mail.Outbox
	// Changed hears of each change as it commits, before its reply is sent.
	Changed func(store.OrgVersion)
}

// New returns the control plane.
func New(deps Dependencies) *Service {
	s := &Service{Config: deps.Config, documents: newClientDocuments(deps.Guard), db: deps.DB, keys: deps.Keys,
		guard: deps.Guard, issuers: issuer.NewCache(deps.Guard), localAttempts: limit.NewMemory(time.Now),
		Gate: fair.NewGate(), scans: fair.Pool{Capacity: scansAtOnce, PerOrg: 1}, exports: fair.Pool{Capacity: max(2, fair.Memory()/8/exportBytes)},
		tails:     tails{streams: fair.Pool{Capacity: fair.Memory() / 8 / tailBytes, PerOrg: maxTails}},
		exchanges: fair.Pool{Capacity: exchangesAtOnce, PerOrg: 2},
		unrevoked: fair.Pool{Capacity: revocationBytes}, revocations: fair.Pool{Capacity: revocationsAtOnce, PerOrg: 2},
		upstreams: deps.Upstreams, bridges: deps.Bridges, catalogues: deps.Catalogues,
		counters: deps.Counters, marks: deps.Marks, rebuilder: deps.Rebuilder, changed: deps.Changed, outbox: deps.Outbox}
	s.Accounts, s.SignOn, s.OAuth = Accounts{s}, SignOn{s}, OAuth{s}
	return s
}
