// Package servers tests, on a whole node, how it signs in to servers, trusts them and reads their lists.
package servers
