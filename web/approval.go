package web

func (s *site) approvalRoutes() {}
