// Package catalogues tests syncing and pinning on a whole node.
package catalogues
