package api

func approvalRoutes(_ routes) {}
