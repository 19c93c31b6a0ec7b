package audit

import (
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// appendEntry adds what the journal keeps of a call until Postgres has it: the row as JSON, less
// its empty fields. json.Marshal would read through the arguments, which are JSON already.
func appendEntry(e entry, row *store.Decision) []byte {
	e = append(row.At.AppendFormat(append(e, `{"at":"`...), time.RFC3339Nano), '"')
	e = e.id("id", &row.ID).id("server_id", &row.ServerID).id("agent_id", &row.AgentID).id("grant_id", &row.GrantID)
	e = e.id("policy_id", row.PolicyID).number("policy_version", row.PolicyVersion).id("approval_id", row.ApprovalID)
	e = e.id("user_id", row.UserID).text("user_email", row.UserEmail).text("agent_name", row.AgentName).text("grant_name", row.GrantName)
	e = e.id("guardrail_id", row.GuardrailID).text("method", row.Method).text("tool", row.Tool).raw("arguments", row.Arguments)
	e = e.text("decision", row.Decision).text("code", row.Code).text("rule", row.Rule).text("message", row.Message)
	e = e.text("session", row.Session).text("client_ip", row.ClientIP).text("trace_id", row.TraceID)
	e = e.text("outcome", string(row.Outcome)).number("duration_ms", &row.DurationMS).number("count", &row.Count)
	e = e.raw("charges", row.Charges).raw("marks", row.Marks)
	if row.Masked != nil {
		masked, _ := json.Marshal(row.Masked) // integers always encode
		e = e.raw("masked", masked)
	}
	return append(e, '}')
}

// entry is a JSON object that has its first member.
type entry []byte

func (e entry) name(name string) entry { return append(append(append(e, `,"`...), name...), `":`...) }

func (e entry) id(name string, id *uuid.UUID) entry {
	if id == nil {
		return e
	}
	return append(hex.AppendEncode(append(e.name(name), '"'), id[:]), '"')
}

func (e entry) number(name string, n *int) entry {
	if n == nil {
		return e
	}
	return strconv.AppendInt(e.name(name), int64(*n), 10)
}

func (e entry) text(name, text string) entry {
	if text == "" {
		return e
	}
	return appendString(e.name(name), text)
}

func (e entry) raw(name string, value []byte) entry {
	if len(value) == 0 {
		return e
	}
	return append(e.name(name), value...)
}

// appendString leaves to encoding/json any text that may need an escape.
func appendString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always encodes
			return append(out, quoted...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
