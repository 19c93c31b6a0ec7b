package gateway

import (
	"net/http"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/mcp"
)

var (
	tooFast = refuse(http.StatusTooManyRequests, mcp.CodeUnavailable, "The organisation is over its quota of requests a second. Try again shortly.")
	tooMany = refuse(http.StatusTooManyRequests, mcp.CodeUnavailable, "The organisation is over its quota of open requests and streams. Close some first.")
)

// quotas keep one organisation from taking a whole node. They count on each node, since that is
// what they protect, and so cost no round trip.
type quotas struct {
	mu   sync.Mutex
	orgs map[uuid.UUID]*share
}

type share struct {
	pace *rate.Limiter
	open int
}

// takeShare counts the request against its organisation, until releaseShare.
func (x *exchange) takeShare() *refusal {
	perSecond, most := x.Config.MaxRequestRate, x.Config.MaxStreams
	if perSecond == 0 && most == 0 {
		return nil
	}
	x.quotas.mu.Lock()
	defer x.quotas.mu.Unlock()
	used := x.quotas.orgs[x.grant.OrgID]
	if used == nil {
		used = &share{pace: rate.NewLimiter(rate.Limit(perSecond), perSecond)}
		x.quotas.orgs[x.grant.OrgID] = used
	}
	switch {
	case most > 0 && used.open >= most:
		return tooMany
	case perSecond > 0 && !used.pace.Allow():
		x.client.Header().Set("Retry-After", "1")
		return tooFast
	}
	used.open++
	x.share = used
	return nil
}

func (x *exchange) releaseShare() {
	if x.share != nil {
		x.quotas.mu.Lock()
		defer x.quotas.mu.Unlock()
		x.share.open--
	}
}
