// Package textdiff shows how two texts differ.
package textdiff

import "github.com/aymanbagabas/go-udiff"

// Unified returns the unified diff that turns before into after. It is empty if they are the same.
func Unified(beforeName, afterName, before, after string) string {
	return udiff.Unified(beforeName, afterName, before, after)
}
