package api

func recordRoutes(_ routes) {}
