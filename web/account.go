package web

func (s *site) accountRoutes() {}
