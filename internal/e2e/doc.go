// Package e2e tests Toolgate whole: real servers, clients and processes, on Postgres and Redis.
package e2e
