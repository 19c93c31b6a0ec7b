package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/rawjson"
)

const pathRoots = `a path that starts with args, grant.name, grant.agent, grant.owner, grant.labels or marks, such as args.items[0].id or args["a.b"], or one of user.email, user.groups, server and signals`

type root int

const (
	rootArguments root = iota
	rootName
	rootAgent
	rootOwner
	rootLabel
	rootMarks
	rootEmail
	rootGroups
	rootServer
	rootSignals
	// rootExpression is for what only an expression can read.
	rootExpression
)

var grantRoots = map[string]root{"name": rootName, "agent": rootAgent, "owner": rootOwner}

// fixedPaths are those that are spelt in one way.
var fixedPaths = map[string]path{
	"marks": {root: rootMarks}, "marks[*]": {root: rootMarks, steps: []step{{index: byEvery}}},
	"user.groups": {root: rootGroups}, "user.groups[*]": {root: rootGroups, steps: []step{{index: byEvery}}},
	"signals": {root: rootSignals}, "signals[*]": {root: rootSignals, steps: []step{{index: byEvery}}},
	"user.email": {root: rootEmail}, "server": {root: rootServer},
}

// path leads from a call to the values that a condition tests.
type path struct {
	text  string
	root  root
	steps []step
}

// step is a key, an index or [*].
type step struct {
	key   string
	index int
}

const (
	byKey   = -1
	byEvery = -2
)

func (p *path) spreads() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.index == byEvery })
}

// A bare key has no *, space or quote: those are typos far more often than names.
var stepSyntax = regexp.MustCompile(`^(?:\.([^.\[\]*"'\s]+)|\[("(?:[^"\\]|\\.)*")\]|\[(0|[1-9][0-9]{0,8}|\*)\])`)

func parsePath(text string) (*path, bool) {
	if fixed, ok := fixedPaths[text]; ok {
		fixed.text = text
		return &fixed, true
	}
	p := &path{text: text}
	rest, underArguments := strings.CutPrefix(text, "args")
	if !underArguments {
		var underGrant bool
		if rest, underGrant = strings.CutPrefix(text, "grant"); !underGrant {
			return p, false
		}
	}
	for rest != "" {
		match := stepSyntax.FindStringSubmatch(rest)
		if match == nil || len(p.steps) == maxDepth {
			return p, false
		}
		next := step{key: match[1], index: byKey}
		switch {
		case match[2] != "":
			key, err := jsontext.AppendUnquote(nil, match[2])
			if next.key = string(key); err != nil {
				return p, false
			}
		case match[3] == "*":
			next.index = byEvery
		case match[3] != "":
			next.index, _ = strconv.Atoi(match[3])
		}
		p.steps, rest = append(p.steps, next), rest[len(match[0]):]
	}
	if underArguments {
		return p, len(p.steps) == 0 || p.steps[0].index == byKey
	}
	return p, p.settleGrantRoot()
}

func (p *path) settleGrantRoot() bool {
	keys := make([]string, len(p.steps))
	for i, s := range p.steps {
		if keys[i] = s.key; s.index != byKey {
			return false
		}
	}
	if len(keys) > 1 && keys[0] == "labels" {
		p.root, p.steps = rootLabel, []step{{key: strings.Join(keys[1:], ".")}}
		return true
	}
	p.root, p.steps = grantRoots[strings.Join(keys, ".")], nil
	return p.root != rootArguments
}

func (c *compiler) path(f field) *path {
	if !c.is(f, kindString, pathRoots) {
		return &path{}
	}
	p, ok := parsePath(f.text)
	if !ok {
		first, _, _ := strings.Cut(f.text, ".")
		hint := ""
		switch {
		case first == "marks":
			hint = ` To test for one mark, use "path": "marks" with "op": "contains".`
		case first == "user":
			hint = didYouMean(f.text, []string{"user.email", "user.groups"})
		case first != "args" && first != "grant":
			hint = didYouMean(first, []string{"args", "grant", "marks", "user", "server", "signals"})
		}
		c.refuse(f, pathRoots, hint)
	}
	return p
}

// finding is what a path leads to: a value, a doubt, or with neither, nothing.
type finding struct {
	value jsontext.Value
	// doubt completes a sentence that begins with the path.
	doubt string
}

// each calls visit for what the path leads to, at least once, until it returns false.
func (p *path) each(in *input, visit func(finding) bool) {
	work := &in.work
	if !work.spend(stepsPerValue) {
		visit(finding{doubt: isTooCostly})
		return
	}
	var text string
	known := true
	switch p.root {
	case rootArguments:
		if len(p.steps) == 0 {
			visit(finding{value: in.Arguments})
		} else {
			walk(lookUp(in.top, p.steps[0].key, work), p.steps[1:], work, visit)
		}
		return
	case rootMarks:
		work.spend(4 * stepsPerValue * len(in.Marks))
		walk(finding{value: textList(in.Marks)}, p.steps, work, visit)
		return
	case rootSignals:
		walk(in.signalList(), p.steps, work, visit)
		return
	case rootGroups:
		walk(finding{value: in.groupList()}, p.steps, work, visit)
		return
	case rootEmail:
		text = strings.ToLower(in.Grant.Owner)
	case rootServer:
		text = strings.ToLower(in.Server)
	case rootName:
		text = in.Grant.Name
	case rootAgent:
		text = in.Grant.Agent
	case rootOwner:
		text = in.Grant.Owner
	case rootLabel:
		text, known = in.Grant.Labels[p.steps[0].key]
	}
	if !known || text == "" && p.root != rootLabel {
		visit(finding{})
		return
	}
	work.spend(4 * (stepsPerValue + len(text)))
	visit(finding{value: appendString(nil, text)})
}

func walk(from finding, steps []step, work *budget, visit func(finding) bool) bool {
	if !work.spend(stepsPerValue) {
		return visit(finding{doubt: isTooCostly})
	}
	kind := from.value.Kind()
	if kind == 'n' {
		from.value = nil
	}
	if from.value == nil || len(steps) == 0 {
		return visit(from)
	}
	next, rest := steps[0], steps[1:]
	if next.index == byKey {
		if kind != '{' {
			return visit(finding{doubt: "runs into " + kindName(from.value) + " where an object should be"})
		}
		members, _ := work.spendOnEntries(from.value) // the next step notices if the budget is spent
		return walk(lookUp(members, next.key, work), rest, work, visit)
	}
	if kind != '[' {
		return visit(finding{doubt: "runs into " + kindName(from.value) + " where a list should be"})
	}
	if !work.spend(stepsPerScannedByte * len(from.value)) {
		return visit(finding{doubt: isTooCostly})
	}
	count := 0
	for _, element := range rawjson.Entries(from.value) {
		switch {
		case count == next.index:
			return walk(finding{value: element}, rest, work, visit)
		case next.index != byEvery:
			work.spend(stepsPerValue / 2)
		case !walk(finding{value: element}, rest, work, visit):
			return false
		}
		count++
	}
	return next.index == byEvery && count > 0 || visit(finding{})
}

func lookUp(members []entry, key string, work *budget) (found finding) {
	for _, member := range members {
		if !work.spend(8 + 4*min(len(member.name), len(key))) {
			return finding{doubt: isTooCostly}
		}
		if string(member.name) == key {
			found.value = member.value
		} else if sameButForCase(member.name, key) {
			return finding{doubt: fmt.Sprintf("is ambiguous, because there is a key spelt %.60q", member.name)}
		}
	}
	return found
}
