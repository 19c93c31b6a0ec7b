package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/store"
)

// ResetPath is the dashboard's page for choosing a new password, whose token is in the query.
const ResetPath = "/reset-password"

// RequestPasswordReset mails a link to an account that has a password of its own. The account is looked up
// afterwards, in the background, so neither the answer nor its timing says whether there is one.
func (a Accounts) RequestPasswordReset(ctx context.Context, typed string) error {
	email, err := cleanEmail(typed)
	if err != nil || !a.service.Config.Mail.Available() {
		return err
	}
	client, _ := ctx.Value(clientKey{}).(string)
	if !a.service.mayMail(ctx, mailCharge(attemptWindow, maxResetsPerClient, "from", client)) ||
		!a.service.outbox.Post(fair.ForAddress(client), func(ctx context.Context) (*mail.Message, error) { return a.resetMail(ctx, email) }) {
		return refuse(Busy, "Too many resets have been asked for from your network. Try again in %d min.", int(attemptWindow.Minutes()))
	}
	return nil
}

func (a Accounts) resetMail(ctx context.Context, email string) (*mail.Message, error) {
	user, err := a.service.db.UserByEmail(ctx, email)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil || ownedByProvider(user) || !a.service.mayMail(ctx, mailCharge(attemptWindow, maxLinksPerAccount, resetLink, user.ID, user.Epoch)) {
		return nil, err
	}
	return &mail.Message{To: user.Email, Subject: "Reset your Toolgate password", Text: fmt.Sprintf(
		"Open this link to choose a new password for Toolgate:\n\n%s%s?token=%s\n\nIt works once, for %d minutes. If you did not ask for it, ignore this mail: your password stays as it is.\n",
		a.service.Config.PublicURL, ResetPath, a.service.linkToken(resetLink, user, time.Now()), int(MailLinkLifetime.Minutes()))}, nil
}

// FindPasswordReset returns the address whose password a token resets.
func (a Accounts) FindPasswordReset(ctx context.Context, token string) (string, error) {
	user, err := a.service.userOfLink(ctx, resetLink, token)
	return user.Email, err
}

// ConfirmPasswordReset sets a new password, which ends the account's sign-ins and links, and verifies its address.
func (a Accounts) ConfirmPasswordReset(ctx context.Context, token, password string) error {
	user, err := a.service.userOfLink(ctx, resetLink, token)
	if err != nil {
		return err
	}
	if user.PasswordHash, err = hashPassword("password", password); err != nil {
		return err
	}
	if user, err = a.service.db.ResetSignIn(ctx, user); errors.Is(err, store.ErrNotFound) {
		return errBadLink
	} else if err != nil {
		return err
	}
	// The link is spent, so the rest must not depend on the caller waiting.
	return a.verifyAddress(context.WithoutCancel(ctx), user, true)
}
