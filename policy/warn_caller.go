package policy

import (
	"regexp"
	"slices"
)

// Audience is what an organisation knows of the people whom a policy is about.
type Audience struct {
	// Groups are the slugs of all the organisation's groups.
	Groups []string
	// Members says that people are under the policy who can make agents and grants of their own.
	Members bool
	// Unverified says that some member's address is not confirmed.
	Unverified bool
}

func (w *warner) audience(audience Audience) {
	known := map[string]bool{}
	for _, slug := range audience.Groups {
		known[slug] = true
	}
	checkGroups := func(at place, slugs []string) {
		for _, slug := range slugs {
			if !known[slug] && w.work.spend(100*len(audience.Groups)) {
				w.warn(at, "No group has the slug %.100q, so nobody is in it.%s", slug, didYouMean(slug, audience.Groups))
			}
		}
	}
	for _, r := range w.rules {
		checkGroups(r.approvers.place, r.approvers.slugs)
		for _, c := range r.conditions() {
			checkGroups(c.place, c.namedGroups())
			for _, read := range c.readings() {
				switch {
				case audience.Members && read.root == rootLabel:
					w.warn(c.place, "Members are under this policy, and a member can choose to be without %s: a new grant has no labels. Test user.groups or user.email.", read.text)
				case audience.Members && read.memberChooses():
					w.warn(c.place, "Members are under this policy, and a member can choose %s. Test user.groups or user.email.", read.text)
				case audience.Unverified && read.root == rootEmail:
					w.warn(c.place, "Some members' addresses are unverified, so user.email may be whatever they typed. Test user.groups, or have them confirm their addresses.")
				}
			}
		}
	}
}

func (w *warner) groupTests(r *rule) {
	for _, c := range r.conditions() {
		if c.path.root != rootGroups || c.op.name == opExists && !c.path.isGroupList() {
			continue
		}
		comparesSets := c.operand.kind == kindArray && (c.op.name == "eq" || c.op.name == "neq")
		switch {
		case c.path.isGroupList() && !comparesSets && !slices.Contains([]string{"contains", "in", "not_in"}, c.op.name):
			w.warn(c.place, `user.groups is a list, even when it is empty. Test for one group with "op": "contains", for any of several with "in", or for none with "not_in".`)
		case len(c.operand.texts()) < max(1, len(c.operand.items)) && (!comparesSets || len(c.operand.items) > 0):
			w.warn(c.place, "A group's slug is text. Put it in quotes.")
		}
	}
}

// placeholder matches what other tools would fill in: ${user}, {{user}}, $user, or a bare path to the caller.
var placeholder = regexp.MustCompile(`\$\{\s*[A-Za-z_][^{}]*\}|\{\{\s*\.?[A-Za-z_][\w. ]*\}\}|\$user\b|^(user\.email|grant\.(owner|agent|name))$`)

func (w *warner) placeholders() {
	check := func(at place, text string) {
		if found := placeholder.FindString(text); found != "" {
			w.warn(at, "%.100s is compared as plain text: nothing is filled in. A deny_if or other rule that counts on it to stop a call lets the call through.", found)
		}
	}
	for _, r := range w.rules {
		for _, c := range r.conditions() {
			for _, text := range c.operand.texts() {
				check(c.place, text)
			}
		}
	}
	for _, each := range slices.Concat(w.resources.allow, w.resources.deny, w.prompts.allow, w.prompts.deny) {
		check(each.place, each.key)
	}
}
