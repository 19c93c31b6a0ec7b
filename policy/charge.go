package policy

import (
	"fmt"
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
}

func (c Charge) sharesCount(other Charge) bool {
	return c.Counter == other.Counter && c.Scope == other.Scope && c.Window == other.Window && c.Calendar == other.Calendar
}

// Exceeded returns the denial for a call whose charge did not fit.
// A retryAfter of zero means that it never will.
func (c Charge) Exceeded(tool string, retryAfter time.Duration) Decision {
	message := sentence(c.OnDeny)
	if message == "" {
		calls := "calls"
		if c.Max == Unit {
			calls = "call"
		}
		message = fmt.Sprintf("%s is limited to %s %s %s.", tool, c.Max, calls, per(c.Window))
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

// sentence gives an author's text a full stop, so that more can follow it.
func sentence(text string) string {
	text = strings.TrimSpace(text)
	if last, _ := utf8.DecodeLastRuneInString(text); text == "" || unicode.Is(unicode.Sentence_Terminal, last) {
		return text
	}
	return text + "."
}
