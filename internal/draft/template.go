package draft

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Template is a common condition with blanks to fill in.
type Template string

// The templates, with their blanks.
const (
	OwnFolder    Template = "folder"  // path, parent
	WorkingHours Template = "hours"   // from, until, zone, days
	OnlySelect   Template = "select"  // path, dialect
	ThisOrThat   Template = "either"  // path, op, value, other_path, other_op, other_value
	NoMention    Template = "mention" // text
)

// AddFromTemplate adds the condition that the blanks describe to a target's rule.
func (d *Draft) AddFromTemplate(t Target, template Template, blanks Fields, arguments Arguments) (err error) {
	part, fields := Part{Kind: KindExpression, Pointer: "/require/-"}, Fields{}
	switch template {
	case OwnFolder:
		parent := strings.TrimRight(blanks["parent"], "/") + "/"
		if parent[0] != '/' || strings.ContainsAny(parent, `*\`) || strings.Contains(parent, "/../") || strings.Contains(parent, "/./") {
			return fmt.Errorf("the folders' parent must be an absolute directory such as /home, not %.80q", blanks["parent"])
		}
		fields["expr"], err = forEach(arguments.fullPath(blanks["path"]), func(value string) string {
			return fmt.Sprintf(`within(%s, %s + user.email.split("@")[0])`, value, strconv.Quote(parent))
		})
	case WorkingHours:
		fields["expr"], err = workingHours(blanks)
	case OnlySelect:
		part.Kind, fields = KindCondition, Fields{"path": blanks["path"], "op": "sql_read_only", "value": blanks["dialect"]}
	case ThisOrThat:
		first, firstErr := arguments.testInCEL(blanks["path"], blanks["op"], blanks["value"])
		second, secondErr := arguments.testInCEL(blanks["other_path"], blanks["other_op"], blanks["other_value"])
		fields["expr"], err = first+" || "+second, cmp.Or(firstErr, secondErr)
	case NoMention:
		part.Pointer = "/deny_if/-"
		fields["expr"] = fmt.Sprintf("texts(args).exists(s, s.lowerAscii().contains(%s))", strconv.Quote(capital.ReplaceAllStringFunc(blanks["text"], strings.ToLower)))
	}
	if err != nil {
		return err
	}
	return d.SetPart(t, part, fields, arguments)
}

var (
	capital   = regexp.MustCompile(`[A-Z]`)
	clockTime = regexp.MustCompile(`^(?:([01]?\d|2[0-3])(?:[:.]([0-5]\d))?|(24)(?:[:.]00)?)$`)
)

func minuteOfDay(typed string) (int, error) {
	match := clockTime.FindStringSubmatch(typed)
	if match == nil {
		return 0, fmt.Errorf("a time of day must be written as 9:00 or 17:30, not %.80q", typed)
	}
	hour, _ := strconv.Atoi(match[1] + match[3])
	minute, _ := strconv.Atoi(match[2]) // none is 0
	return 60*hour + minute, nil
}

func workingHours(blanks Fields) (string, error) {
	from, err := minuteOfDay(blanks["from"])
	if err != nil {
		return "", err
	}
	until, err := minuteOfDay(blanks["until"])
	if err != nil {
		return "", err
	}
	if from == until {
		return "", errors.New("working hours must end at another time than they start")
	}
	zone, overnight := strconv.Quote(blanks["zone"]), from > until
	clock := "now.getHours(" + zone + ")"
	if from%60 == 0 && until%60 == 0 {
		from, until = from/60, until/60
	} else {
		clock += " * 60 + now.getMinutes(" + zone + ")"
	}
	begun, unfinished := fmt.Sprint(clock, " >= ", from), fmt.Sprint(clock, " < ", until)
	var today, yesterday string
	if blanks["days"] != "all" {
		today, yesterday = "now.getDayOfWeek("+zone+") in [1, 2, 3, 4, 5] && ", "now.getDayOfWeek("+zone+") in [2, 3, 4, 5, 6] && "
	}
	if overnight {
		return today + begun + " || " + yesterday + unfinished, nil
	}
	return today + begun + " && " + unfinished, nil
}
