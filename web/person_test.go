package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestAContractorIsOnboardedAndOffboarded(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	acme.Server.Open(stack.Fields{"policy_id": acme.Server.Policy(stack.AllowAll).ID})
	ann := acme.Member("member")
	agent := ann.Connect(acme.Server)
	b := browser.Open(t)
	tick := func(role string) {
		browser.Run(b, "ticking "+role, chromedp.Click(chromedp.CSS("[name=roles][value="+role+"]")))
	}

	b.SignIn(s.URL, acme.Email, stack.Password, "/orgs/acme/groups")
	b.Fill("name", "Contractors")
	tick("viewer")
	b.Follow("Create group")
	b.Fill("email", "nobody@example.com")
	b.Follow("Add to group")
	b.Expect("No member has the address")
	b.Fill("email", ann.Email)
	b.Follow("Add to group")
	b.Expect("Member, viewer")
	b.Review("group")

	b.Visit(s.URL + acme.Path(serverPath+"/members"))
	browser.Run(b, "choosing the policy", chromedp.SetValue(chromedp.CSS("#field-policy"), acme.Policy.ID))
	b.Follow("Add opening")
	b.Review("openings")
	agent.Call("stop_training", "").Decided("default_deny")
	b.Follow("Move up")
	b.Expect("never apply")
	agent.Call("stop_training", "").Decided("allowed")
	acme.Decisions("user_id="+ann.UserID, 2)

	agent.Grant.As(acme.Team).Patch(stack.Fields{"policy_id": acme.Policy.ID})
	b.Visit(s.URL + "/orgs/acme/members/" + ann.UserID)
	b.Expect("Chosen by an admin")
	b.Expect("stop_training")
	b.Review("person")
	tick("member")
	b.Follow("Save changes")
	b.Expect("This ends, at once and for good: 1 grant")
	b.Follow("Cancel")
	agent.Call("list_jobs", "").Decided("allowed")
	b.Click("End all access")
	b.Expect("Shut " + ann.Email)
	b.Follow("End all access")
	b.Expect("Deactivated")
	agent.Call("list_jobs", "").Want(401)
}
