// Package mail sends plain-text mail in the background, through the operator's SMTP server.
package mail

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/fair"
)

const (
	maxWaiting, maxSending = 2000, 8
	closeTimeout           = 5 * time.Second
)

// pauses come between the tries of one mail.
var pauses = []time.Duration{2 * time.Second, 20 * time.Second, 2 * time.Minute, 10 * time.Minute}

// Message is one mail.
type Message struct{ To, Subject, Text string }

// Settings say where mail goes.
type Settings struct {
	Server *Server
	From   string
	// Printer gets the mail where there is no server, in development.
	Printer io.Writer
}

// Available reports whether mail goes anywhere.
func (s Settings) Available() bool { return s.Server != nil || s.Printer != nil }

// Outbox holds a node's unsent mail. That is in memory only, as its links are secrets and can be asked for again.
type Outbox struct {
	settings         Settings
	log              *slog.Logger
	waiting, sending fair.Pool

	mu      sync.Mutex // orders Post and Close
	closing chan struct{}
	posts   sync.WaitGroup
}

// NewOutbox returns an empty outbox.
func NewOutbox(settings Settings, log *slog.Logger) (*Outbox, error) {
	if settings.Server != nil && settings.From == "" {
		return nil, errors.New("TOOLGATE_MAIL_FROM is not set: mail through TOOLGATE_SMTP_URL needs a sender, such as toolgate@example.com")
	}
	return &Outbox{
		settings: settings, log: log, closing: make(chan struct{}),
		waiting: fair.Pool{Capacity: maxWaiting}, sending: fair.Pool{Capacity: maxSending},
	}, nil
}

// Post returns at once, and then sends what compose gives, if anything. It reports false if mail
// goes nowhere, or if the holder has used up its share of the outbox.
func (o *Outbox) Post(holder uuid.UUID, compose func(context.Context) (*Message, error)) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed() || !o.settings.Available() || !o.waiting.TryAcquire(holder, 1) {
		return false
	}
	o.posts.Go(func() {
		defer o.waiting.Release(holder, 1)
		ctx, cancel := context.WithTimeout(context.Background(), sendTimeout)
		defer cancel()
		message, err := compose(ctx)
		if err == nil && message != nil {
			err = o.deliver(holder, *message)
		}
		if err != nil {
			o.log.Error("a mail was not sent", "error", err)
		}
	})
	return true
}

func (o *Outbox) deliver(holder uuid.UUID, m Message) (err error) {
	if o.settings.Server == nil {
		_, err = fmt.Fprintf(o.settings.Printer, "\nThere is no mail server, so here is the mail to %s: %s\n\n%s\n", m.To, m.Subject, m.Text)
		return err
	}
	for try, again := 0, false; ; try++ {
		o.sending.Run(holder, func() { again, err = o.settings.Server.send(context.Background(), o.settings.From, m) })
		if !again || try == len(pauses) || o.closed() {
			return err
		}
		o.log.Warn("the mail server did not take a mail, which will be tried again", "error", err)
		select {
		case <-time.After(pauses[try]):
		case <-o.closing:
		}
	}
}

func (o *Outbox) closed() bool {
	select {
	case <-o.closing:
		return true
	default:
		return false
	}
}

// Close gives what is waiting one last try, for a few seconds.
func (o *Outbox) Close() {
	o.mu.Lock()
	close(o.closing)
	o.mu.Unlock()
	done := make(chan struct{})
	go func() { o.posts.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(closeTimeout):
		o.log.Error("the node stopped with mail unsent", "mails", o.waiting.Total())
	}
}
