package api_test

import (
	"slices"
	"testing"

	"github.com/toolgate/toolgate/api"
)

func TestSchemasKeepTheirReleasedNames(t *testing.T) {
	t.Parallel()
	schemas := api.Document().Components.Schemas.Map()
	for _, name := range []string{"Self", "TrialCall", "TrialReport", "Authorisation", "ListAuthorisation"} {
		if schemas[name] == nil {
			t.Errorf("the document has no schema %s", name)
		}
	}
	if held := schemas["Authorisation"]; !slices.Contains(held.Required, "grant_id") || held.Properties["grant_id"].Nullable {
		t.Error("a grant's authorisation may lack its grant_id")
	}
}
