package audit

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/redact"
	"github.com/toolgate/toolgate/store"
)

func TestJournalEntryKeepsTheWholeRow(t *testing.T) {
	t.Parallel()
	charges := []limit.Charge{
		{Counter: limit.Counter{Key: "a\"\\é\n", Window: time.Hour, Calendar: true}, Cost: 5},
		{Counter: limit.Counter{Key: "b", Window: time.Minute}},
	}
	full := store.Decision{
		ID: uuid.New(), At: time.Now(), ServerID: uuid.New(), AgentID: uuid.New(), GrantID: uuid.New(), PolicyID: new(uuid.New()),
		PolicyVersion: new(2), Method: "tools/call", Tool: `a"b`, Arguments: json.RawMessage(`{"a": "<\u0000>"}`), Decision: "allow",
		Code: "allowed", Rule: `\`, Message: "é\n", ApprovalID: new(uuid.New()), Session: "s", ClientIP: "::1", TraceID: "t",
		Outcome: store.OutcomeRunning, DurationMS: 3, Count: 1, Charges: Charges(charges, 1), Marks: Marks([]limit.Mark{{Name: "m"}}),
		Masked: &store.Masked{Arguments: redact.Count{Secrets: 1}},
		UserID: new(uuid.New()), UserEmail: "a@example.com", AgentName: "Zoë's", GrantName: "g", GuardrailID: new(uuid.New()),
	}
	notKept := []string{"OrgID", "ChargedAt", "Shadow", "Written", "ServerSlug", "ServerName", "Result", "ResultWithheld", "PolicyName", "GuardrailName", "ApprovedBy", "RejectedBy"}
	for field, value := range reflect.ValueOf(full).Fields() {
		if value.IsZero() && !slices.Contains(notKept, field.Name) {
			t.Errorf("%s is new: should the journal keep it?", field.Name)
		}
	}
	for _, want := range []store.Decision{full, {}} {
		var got store.Decision
		if err := json.Unmarshal(appendEntry(nil, &want), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	if got, err := ReadCharges(full.Charges); err != nil || !slices.Equal(got, charges) {
		t.Errorf("the charges were read as %v, %v", got, err)
	}
}
