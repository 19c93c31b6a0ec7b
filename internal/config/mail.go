package config

import (
	"errors"
	netmail "net/mail"

	"github.com/toolgate/toolgate/internal/mail"
)

var mailSettings = []setting{
	{
		name: "smtp-url", usage: "`URL` of the mail server for password resets and invitations, as smtp:// or smtps://", secret: true,
		set: func(c *Config, v string) (err error) { c.Mail.Server, err = mail.ParseServer(v); return err },
	},
	{
		name: "mail-from", usage: "`ADDRESS` that mail comes from",
		set: func(c *Config, v string) error {
			if _, err := netmail.ParseAddress(v); err != nil {
				return errors.New("use an address, such as toolgate@example.com or Toolgate <toolgate@example.com>")
			}
			c.Mail.From = v
			return nil
		},
	},
}
