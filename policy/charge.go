package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Amount is a quantity in ten-thousandths, so that sums of money stay exact.
type Amount int64

// Unit is the amount 1: the cost of an ordinary call.
const Unit Amount = 10_000

// String returns the amount as a decimal number with no trailing zeros.
func (a Amount) String() string {
	if a < 0 {
		return "-" + (-a).String()
	}
	whole := strconv.FormatInt(int64(a/Unit), 10)
	if a%Unit == 0 {
		return whole
	}
	return strings.TrimRight(fmt.Sprintf("%s.%04d", whole, int64(a%Unit)), "0")
}

// Scope says who shares a count.
type Scope string

// The scopes.
const (
	ScopeGrant   Scope = "grant"
	ScopeSession Scope = "session"
	ScopeAgent   Scope = "agent"
	ScopeOwner   Scope = "owner"
	ScopePolicy  Scope = "policy"
	ScopeServer  Scope = "server"
	ScopeOrg     Scope = "org"
)

// Charge is what a call adds to one count. Counter, Scope, Window and Calendar identify the count.
type Charge struct {
	Counter  string
	Scope    Scope
	Window   time.Duration
	Calendar bool
	// Cost fits if the count, with it, is no more than Max.
	Cost, Max Amount
	// Rule is the JSON pointer of the limit that set Max, and OnDeny is that limit's message.
	Rule, OnDeny string
	// Of says what Max counts where that is not calls, as in "500 in args.amount".
	Of string
	// RefundOnError asks for Cost back if the server answers with an error.
	RefundOnError bool
}

func (c Charge) sharesCount(other Charge) bool {
	return c.Counter == other.Counter && c.Scope == other.Scope && c.Window == other.Window && c.Calendar == other.Calendar
}

// mergeCharge adds a charge. A shared count is charged once, by the largest cost, against the
// lowest max, and is refunded only if all its limits say so.
func mergeCharge(charges []Charge, next Charge) []Charge {
	i := slices.IndexFunc(charges, next.sharesCount)
	if i < 0 {
		return append(charges, next)
	}
	cost, refund := max(charges[i].Cost, next.Cost), charges[i].RefundOnError && next.RefundOnError
	if next.Max < charges[i].Max {
		charges[i] = next
	}
	charges[i].Cost, charges[i].RefundOnError = cost, refund
	return charges
}

// MergeCharges returns the charges with each count once, as one decision has them.
func MergeCharges(charges []Charge) (merged []Charge) {
	for _, charge := range charges {
		merged = mergeCharge(merged, charge)
	}
	return merged
}

// chargeSet merges any number of charges, without the search that suits the few of one call.
type chargeSet struct {
	charges []Charge
	at      map[Charge]int
}

func (s *chargeSet) add(next Charge) {
	count := Charge{Counter: next.Counter, Scope: next.Scope, Window: next.Window, Calendar: next.Calendar}
	if i, seen := s.at[count]; seen {
		s.charges[i] = mergeCharge(s.charges[i:i+1], next)[0]
		return
	}
	if s.at == nil {
		s.at = map[Charge]int{}
	}
	s.at[count], s.charges = len(s.charges), append(s.charges, next)
}

// Exceeded returns the denial for a call whose charge did not fit.
// A retryAfter of zero means that it never will.
func (c Charge) Exceeded(tool string, retryAfter time.Duration) Decision {
	message := sentences(c.OnDeny)
	if message == "" {
		calls := "calls"
		if c.Max == Unit {
			calls = "call"
		}
		message = fmt.Sprintf("%s is limited to %s %s %s.", tool, c.Max, cmp.Or(c.Of, calls), per(c.Window))
	}
	if retryAfter <= 0 {
		return denial(CodeRateLimited, c.Rule, message+" Retrying will not help.")
	}
	seconds := int64((retryAfter + time.Second - 1) / time.Second)
	return denial(CodeRateLimited, c.Rule, fmt.Sprintf("%s Retry in %d s.", message, seconds))
}

func per(window time.Duration) string {
	if window == time.Hour {
		return "an hour"
	}
	for word, length := range windows {
		if length == window {
			return "a " + word
		}
	}
	return fmt.Sprintf("every %d seconds", window/time.Second)
}

// sentences joins the texts that are not empty, giving each a full stop if it lacks one.
func sentences(texts ...string) string {
	var joined []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if last, _ := utf8.DecodeLastRuneInString(text); !unicode.Is(unicode.Sentence_Terminal, last) {
			text += "."
		}
		joined = append(joined, text)
	}
	return strings.Join(joined, " ")
}
