package web

import (
	"net/url"

	"github.com/toolgate/toolgate/web/ui"
)

func orgURL(slug string, segments ...string) string {
	path := "/orgs/" + slug
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

func (r *request) orgURL(segments ...string) string { return orgURL(r.org.Slug, segments...) }

func (r *request) serverURL(segments ...string) string {
	return r.orgURL(append([]string{"servers", r.server.Slug}, segments...)...)
}

// frame returns the navigation, with one of its sections marked as current.
func (r *request) frame(current string) ui.Frame {
	section := func(segment, label string, icon ui.Icon) ui.Link {
		return ui.Link{Label: label, URL: r.orgURL(segment), Icon: icon, Current: segment == current}
	}
	frame := ui.Frame{
		Organisation: r.org.Name,
		Account:      r.org.Who.User.Email,
		Notice:       r.cookie(noticeCookie),
		Navigation: []ui.Link{
			section("servers", "Servers", ui.IconServer),
			section("agents", "Agents", ui.IconAgent),
			section("decisions", "Decisions", ui.IconActivity),
			section("attacks", "Attacks", ui.IconPolicy),
		},
	}
	for _, other := range r.memberships {
		if other.ID != r.org.ID {
			frame.Organisations = append(frame.Organisations, ui.Link{Label: other.Name, URL: orgURL(other.Slug)})
		}
	}
	return frame
}
