package web

import (
	"net/url"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

func (r *request) accessURL(filters url.Values) string {
	return r.orgURL("access") + "?" + filters.Encode()
}

func (r *request) accessQuery() (query control.AccessQuery, err error) {
	filters := r.URL.Query()
	query.Server, query.Tool, query.Category = filters.Get("server"), strings.TrimSpace(filters.Get("tool")), policy.Category(filters.Get("category"))
	query.UserID, err = r.chosenPerson()
	return query, err
}

func accessReviewPage(r *request) error {
	query, err := r.accessQuery()
	if err != nil {
		return err
	}
	rows, err := r.org.AccessReview.List(r.Context(), query, r.listPage())
	if err != nil {
		return err
	}
	servers, err := store.All(func(page store.Page) (store.List[store.Server], error) { return r.org.Servers.List(r.Context(), page) })
	if err != nil {
		return err
	}
	serverOptions := []ui.Option{{Label: "All servers"}}
	for _, server := range servers {
		serverOptions = append(serverOptions, ui.Option{Value: server.Slug, Label: server.Name})
	}
	var people []ui.Option
	if r.can(control.View) {
		if people, err = r.personOptions(query.UserID, nil); err != nil {
			return err
		}
	}
	return r.render(accessReviewView(r, rows, serverOptions, people))
}

func exportAccessReview(r *request) error {
	query, err := r.accessQuery()
	if err != nil {
		return err
	}
	return r.download(r.org.AccessReview.Export(r.Context(), query))
}

func categoryFilterOptions() []ui.Option {
	options := []ui.Option{{Label: "All categories"}}
	for _, category := range control.Categories {
		options = append(options, ui.Option{Value: string(category), Label: humanise(string(category))})
	}
	return options
}
