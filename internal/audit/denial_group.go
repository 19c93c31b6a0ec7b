package audit

import (
	"cmp"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/store"
)

// A grant's denials get a row each up to this allowance. Beyond it, repeats share a row.
const (
	denialBurst      = 300
	denialsPerSecond = 5
	// maxShared bounds the rows of a flood that never names the same tool twice.
	maxShared = 10
)

// variousTools stands in a shared row for the tools of such a flood.
const variousTools = "*"

type denialGroups struct {
	allowance *rate.Limiter
	shared    map[denial]*store.Decision
}

type denial struct {
	tool, code, rule string
	guardrail        uuid.UUID
}

func newDenialGroups() *denialGroups {
	return &denialGroups{allowance: rate.NewLimiter(denialsPerSecond, denialBurst), shared: map[denial]*store.Decision{}}
}

// merge returns the shared row that now counts this denial, or nil if it may have its own.
func (f *denialGroups) merge(row *store.Decision) *store.Decision {
	if f.allowance.Allow() {
		return nil
	}
	key := denial{row.Tool, row.Code, row.Rule, *cmp.Or(row.GuardrailID, &uuid.Nil)}
	if f.shared[key] == nil && len(f.shared) >= maxShared {
		key.tool, row.Tool = variousTools, variousTools
	}
	if shared := f.shared[key]; shared != nil {
		shared.Count++
		return shared
	}
	f.shared[key] = row
	return row
}

// idle reports whether the grant has its whole allowance again, so that nothing need be remembered.
func (f *denialGroups) idle() bool { return f.allowance.Tokens() >= denialBurst }
