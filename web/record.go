package web

func (s *site) recordRoutes() {}
