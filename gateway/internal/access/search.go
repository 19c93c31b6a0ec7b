package access

import (
	"github.com/toolgate/toolgate/internal/search"
)

// SearchIndex returns that of all the tools that a grant's server offers, whatever its policy or its own data. It is
// built at the first search.
func (c *Cache) SearchIndex(grant *Caller) *search.Index {
	index, _ := loadPart(c, grant, partKey{"search", grant.ServerID}, grant.Server.CatalogueVersion, func() (*search.Index, int, error) {
		var tools []search.Tool
		for tool := range grant.Catalogue.Offered() {
			tools = append(tools, search.Tool{Name: tool.Name, Definition: grant.Catalogue.Accepted(tool.Name)})
		}
		index := search.NewIndex(grant.ServerSlug, tools)
		return index, index.Bytes(), nil
	})
	return index
}
