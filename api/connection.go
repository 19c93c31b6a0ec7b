package api

// connectionRoutes sign Toolgate in to a server.
func connectionRoutes(_, _ routes) {}
