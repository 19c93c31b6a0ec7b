package risk_test

import (
	"slices"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/policy"
)

func TestEachAttacksPolicyDecidesItsExamples(t *testing.T) {
	t.Parallel()
	if n := len(risk.AttackPatterns()); n != 10 {
		t.Errorf("%d patterns", n)
	}
	for _, attack := range risk.AttackPatterns() {
		parsed, err := policy.Parse([]byte(attack.Policy))
		if err != nil {
			t.Fatalf("%s: %v", attack.ID, err)
		}
		simulation, stopped := judge.NewSimulation(parsed, nil), false
		for _, call := range attack.Examples {
			for range max(call.Times, 1) {
				verdict, err := simulation.Call(judge.ImaginaryGrant("agent"), "", call.Tool, []byte(call.Arguments), time.Unix(1e9, 0))
				if err != nil || verdict.Code != call.Code {
					t.Errorf("%s: %+v got %s, %v", attack.ID, call, verdict.Code, err)
				}
				stopped = stopped || !verdict.Allowed()
			}
		}
		if !stopped || attack.Beyond == "" {
			t.Errorf("%s stops nothing, or owns to no limit", attack.ID)
		}
	}
}

func TestAttacksFollowCategoryAndSignals(t *testing.T) {
	t.Parallel()
	var ids []string
	for _, attack := range risk.AttacksFor(policy.CategoryRead, []risk.Signal{{ID: risk.SignalPathInput}}) {
		ids = append(ids, attack.ID)
	}
	if !slices.Equal(ids, []string{"path_traversal", "changed_definition"}) {
		t.Error(ids)
	}
}
