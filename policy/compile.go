package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	documentShape = shape{"a policy", []string{"version", "default"}, []string{"$schema", "description", "tools", "hide"}}
	ruleShape     = shape{"a rule", nil, []string{"action", "reason", "limits"}}
	limitShape    = shape{"a limit", []string{"counter", "max", "window"}, []string{"scope", "reset", "on_deny"}}
)

const (
	day        = 24 * time.Hour
	maxWindow  = 366 * day
	maxAmount  = 100_000_000_000 * Unit
	maxCounter = 200
)

var (
	windowWords = []string{"second", "minute", "hour", "day", "week"}
	windows     = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day}
)

func (c *compiler) document(root *node) *Policy {
	fields := c.object(field{node: root, label: "A policy"}, documentShape)
	if version := fields["version"]; version.present() && version.text != "1" {
		if _, isOne := version.scaled(1, 1, 1); !isOne {
			c.refuse(version, `"1"`, "")
		}
	}
	c.text(fields["$schema"])
	c.text(fields["description"])
	p := &Policy{
		defaultAllow: c.word(fields["default"], "allow", "deny") == "allow",
		tools:        map[string]*rule{},
		lookalikes:   map[string]*rule{},
	}
	tools := fields["tools"]
	for _, m := range c.entries(tools, "an object of tool names and their rules") {
		f := tools.child(m)
		folded := fold(m.name)
		if folded == "" || strings.Contains(m.name, "*") {
			c.report(m.position, f.pointer, `A key of "tools" must be a tool's exact name, not %s. Globs work only in "hide".`, f.label)
		}
		r := c.rule(m.name, f)
		p.tools[m.name] = r
		if p.lookalikes[folded] == nil {
			p.lookalikes[folded] = r
		}
	}
	for _, f := range c.list(fields["hide"]) {
		p.hide = append(p.hide, hidden{newGlob(fold(c.name(f))), string(f.pointer)})
	}
	return p
}

func (c *compiler) rule(tool string, f field) *rule {
	fields := c.object(f, ruleShape)
	r := &rule{
		tool:    tool,
		pointer: string(f.pointer),
		deny:    c.word(fields["action"], "allow", "deny") == "deny",
		reason:  strings.TrimSpace(c.text(fields["reason"])),
	}
	for _, limit := range c.list(fields["limits"]) {
		r.charges = mergeCharge(r.charges, c.limit(limit))
	}
	return r
}

// mergeCharge adds a charge. Of limits that share a count, the lowest max is the one that binds.
func mergeCharge(charges []Charge, next Charge) []Charge {
	i := slices.IndexFunc(charges, next.sharesCount)
	if i < 0 {
		return append(charges, next)
	}
	if next.Max < charges[i].Max {
		charges[i] = next
	}
	return charges
}

func (c *compiler) limit(f field) Charge {
	fields := c.object(f, limitShape)
	charge := Charge{
		Counter: c.name(fields["counter"]),
		Scope:   c.scope(fields["scope"]),
		Window:  c.window(fields["window"]),
		Cost:    Unit,
		Max:     c.amount(fields["max"]),
		Rule:    string(f.pointer),
		OnDeny:  c.text(fields["on_deny"]),
	}
	if len(charge.Counter) > maxCounter {
		c.refuse(fields["counter"], fmt.Sprintf("a name of up to %d bytes", maxCounter), "")
	}
	if reset := fields["reset"]; reset.present() && !strings.EqualFold(reset.text, "rolling") {
		c.refuse(reset, "rolling", nearMiss(reset.text, []string{"rolling"}))
	}
	return charge
}

func (c *compiler) scope(f field) Scope {
	switch word := c.word(f, "grant", "session", "agent", "owner", "policy", "server", "org", "global"); word {
	case "":
		return ScopeGrant
	case "global":
		return ScopeOrg
	default:
		return Scope(word)
	}
}

func (c *compiler) window(f field) time.Duration {
	if !f.present() {
		return 0
	}
	if length, ok := windows[strings.ToLower(f.text)]; ok {
		return length
	}
	const longest = int64(maxWindow / time.Second)
	seconds, ok := f.scaled(1, 1, longest)
	if !ok {
		allowed := fmt.Sprintf("%s or a whole number of seconds from 1 to %d", strings.Join(windowWords, ", "), longest)
		c.refuse(f, allowed, nearMiss(f.text, windowWords))
	}
	return time.Duration(seconds) * time.Second
}

func (c *compiler) amount(f field) Amount {
	if !f.present() {
		return 0
	}
	amount, ok := f.scaled(int64(Unit), 0, int64(maxAmount))
	if !ok {
		c.refuse(f, fmt.Sprintf("a number from 0 to %s with up to four decimal places", maxAmount), "")
	}
	return Amount(amount)
}
