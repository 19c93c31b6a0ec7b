package web

func (s *site) connectionRoutes() {}
