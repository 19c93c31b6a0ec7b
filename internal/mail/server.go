package mail

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	gomail "github.com/wneessen/go-mail"
)

const sendTimeout = 30 * time.Second

// Server is the operator's SMTP server.
type Server struct {
	host    string
	options []gomail.Option
}

// ParseServer reads the URL of an SMTP server. Its errors never quote the URL, which may hold a password.
func ParseServer(text string) (*Server, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" || len(u.Path) > 1 || u.Fragment != "" {
		return nil, errors.New("use a URL such as smtp://user:password@mail.example.com:587, or smtps:// for TLS from the start")
	}
	port := map[string]int{"smtp": 587, "smtps": 465}[u.Scheme]
	if u.Port() != "" {
		if port, err = strconv.Atoi(u.Port()); err != nil || port < 1 || port > 65535 {
			return nil, errors.New("use a port from 1 to 65535")
		}
	}
	security, err := securityOptions(u)
	return &Server{u.Hostname(), append(security, gomail.WithPort(port), gomail.WithTimeout(sendTimeout))}, err
}

// securityOptions never lets a password leave the machine in the clear.
func securityOptions(u *url.URL) (options []gomail.Option, _ error) {
	address, _ := netip.ParseAddr(u.Hostname())
	local := address.IsLoopback() || u.Hostname() == "localhost"
	mustEncrypt := u.Scheme == "smtps" || u.User != nil && !local
	policy, known := map[string]gomail.TLSPolicy{"": gomail.TLSOpportunistic, "tls=required": gomail.TLSMandatory, "tls=off": gomail.NoTLS}[u.RawQuery]
	switch {
	case !known:
		return nil, errors.New("the only options are ?tls=required and ?tls=off")
	case mustEncrypt && policy == gomail.NoTLS:
		return nil, errors.New("?tls=off cannot go with smtps://, or with a password for another machine")
	case mustEncrypt:
		policy = gomail.TLSMandatory
	}
	options = []gomail.Option{gomail.WithTLSPolicy(policy)}
	if u.Scheme == "smtps" {
		options = append(options, gomail.WithSSL())
	}
	if u.User == nil {
		return options, nil
	}
	method := gomail.SMTPAuthAutoDiscover
	if local && policy != gomail.TLSMandatory {
		method = gomail.SMTPAuthPlainNoEnc
	}
	password, _ := u.User.Password()
	return append(options, gomail.WithSMTPAuth(method), gomail.WithUsername(u.User.Username()), gomail.WithPassword(password)), nil
}

// send reports, with an error, whether another try could work.
func (s *Server) send(ctx context.Context, from string, m Message) (again bool, _ error) {
	// Quoted-printable breaks a link over two lines, so it is only for a server that takes nothing else.
	again, err := s.sendAs(ctx, gomail.NoEncoding, from, m)
	if refusal, ok := errors.AsType[*gomail.SendError](err); ok && refusal.Reason == gomail.ErrNoUnencoded {
		return s.sendAs(ctx, gomail.EncodingQP, from, m)
	}
	return again, err
}

func (s *Server) sendAs(ctx context.Context, encoding gomail.Encoding, from string, m Message) (again bool, _ error) {
	message := gomail.NewMsg(gomail.WithEncoding(encoding), gomail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(from), message.To(m.To)); err != nil {
		return false, err
	}
	message.Subject(m.Subject)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, m.Text)
	client, err := gomail.NewClient(s.host, s.options...)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err = client.DialAndSendWithContext(ctx, message); message.IsDelivered() {
		return false, nil
	}
	refusal, refused := errors.AsType[*gomail.SendError](err)
	return !refused || refusal.ErrorCode() < 500, err
}
