package web_test

import (
	"context"
	"log/slog"
	"regexp"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/internal/tunnel"
)

func TestTheRegisterFormPrintsACommandAndShowsTheBridgeArrive(t *testing.T) {
	t.Parallel()
	s, b := stack.Start(t), browser.Open(t)
	team := s.SignUp()
	b.SignIn(s.URL, team.Email, stack.Password, "/orgs/"+team.Slug+"/servers/new")
	b.Follow("On my own machine")
	b.Fill("name", "GPU box")
	b.Fill("source", "http://localhost:8092/sse?a=1&b=2")
	b.Follow("Register server")
	b.Expect("Waiting for it to connect")

	command := regexp.MustCompile(`TOKEN=(\S+) \\\s+toolgate bridge --connect '?([^'\s]+)'? \\\s+--url 'http://localhost:8092/sse\?a=1&b=2'`).FindStringSubmatch(b.Text("main"))
	if command == nil {
		t.Fatalf("no command in: %s", b.Text("main"))
	}
	ctx, disconnect := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	upstream := stack.NewUpstream(t, "stop_training")
	go func() { ended <- tunnel.Connect(ctx, command[2], command[1], upstream, slog.New(slog.DiscardHandler)) }()
	b.Expect("1 tool found")
	b.Review("bridge")

	disconnect()
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	b.Expect("Waiting for it to connect")
	b.Follow("1 tool found")
	b.Expect("The bridge is offline")
}
