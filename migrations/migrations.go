// Package migrations holds the database's schema, as numbered goose files.
package migrations

import "embed"

// Files are the migrations. A released one never changes.
//
//go:embed *.sql
var Files embed.FS
