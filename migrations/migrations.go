// Package migrations holds Toolgate's database schema as goose SQL files.
//
// It is part of the toolgate binary, not an API for other programs.
package migrations

import "embed"

// Files are the migrations, carried in the binary.
//
//go:embed *.sql
var Files embed.FS
