// Package clients tests how MCP clients connect: with a grant's token, and through OAuth.
package clients
