package web

import "github.com/toolgate/toolgate/internal/risk"

func attacksPage(r *request) error { return r.show(attacksView(r, risk.AttackPatterns())) }

func attackPage(r *request) error {
	attack, ok := risk.FindAttack(r.PathValue("name"))
	if !ok {
		return errNoPage
	}
	return r.show(attackView(r, attack))
}
