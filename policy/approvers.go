package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	maxApproverGroups = 100
	maxSlug           = 100
)

// approvers are the groups of which whoever approves a rule's calls must be in one.
type approvers struct {
	place
	slugs []string
}

func (c *compiler) approvers(f field) approvers {
	if !f.present() {
		return approvers{}
	}
	var slugs []string
	for _, item := range c.values(f) {
		slug := c.name(item)
		if len(slug) > maxSlug || strings.ContainsFunc(slug, unicode.IsControl) {
			c.refuse(item, fmt.Sprintf("a group's slug, of up to %d bytes", maxSlug), "")
		}
		slugs = append(slugs, strings.ToLower(slug))
	}
	if len(slugs) > maxApproverGroups {
		c.report(f.position, f.pointer, "%s can name at most %d groups.", f.label, maxApproverGroups)
	}
	return approvers{f.place(), slices.Clip(sortedSet(slugs))}
}

// bindsEveryRequest reports whether the rule's approvers count for every call that needs approval: it
// asks for all itself, or never asks and only states terms for the rules that do.
func (r *rule) bindsEveryRequest() bool { return r.action == Approval || len(r.approveIf) == 0 }

// approversOf returns the groups of each rule that has a say in a call's approval.
func approversOf(rules []*rule, in *input) (lists [][]string) {
	asks := func(c *clause) bool {
		matched, _ := c.matches(in)
		return matched
	}
	for _, r := range rules {
		if len(r.approvers.slugs) > 0 && (r.bindsEveryRequest() || slices.ContainsFunc(r.approveIf, asks)) {
			lists = append(lists, r.approvers.slugs)
		}
	}
	slices.SortFunc(lists, slices.Compare)
	return slices.CompactFunc(lists, slices.Equal)
}

// compareApprovers notes each rule whose approvers the later rules may no longer insist on.
func (l *loosenings) compareApprovers(subject string, was, now []*rule) {
	for _, old := range was {
		if len(old.approvers.slugs) == 0 {
			continue
		}
		if l.spend(len(now) * len(old.approvers.slugs)); l.work > maxComparisons {
			return
		}
		if !slices.ContainsFunc(now, func(next *rule) bool { return next.keepsApprovers(old) }) {
			l.add(subject, false, "An approver no longer always has to be in %.300s.", strings.Join(old.approvers.slugs, " or "))
		}
	}
}

func (r *rule) keepsApprovers(old *rule) bool {
	added := func(slug string) bool {
		_, found := slices.BinarySearch(old.approvers.slugs, slug)
		return !found
	}
	if len(r.approvers.slugs) == 0 || slices.ContainsFunc(r.approvers.slugs, added) {
		return false
	}
	return r.bindsEveryRequest() ||
		!old.bindsEveryRequest() && !slices.ContainsFunc(old.approveIf, func(c *clause) bool { return !caughtBy(r.approveIf, c) })
}
