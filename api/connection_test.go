package api_test

import "slices"

func init() {
	// These come first, as the table ends by deleting the server.
	routeCases = slices.Insert(routeCases, 0,
		routeCase{"POST " + serverPath + "/connection", "{}", 422},
		routeCase{"DELETE " + serverPath + "/connection", "", 204},
	)
}
