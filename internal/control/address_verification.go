package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/store"
)

// VerifyPath is the dashboard's page for verifying an address, whose token is in the query.
const VerifyPath = "/account/verify"

// NeedsVerifying reports whether a mail could verify the caller's address in an organisation where nothing has.
func (a Accounts) NeedsVerifying(ctx context.Context, who Identity) (bool, error) {
	if who.requireAccountHolder() != nil || ownedByProvider(who.User) {
		return false, nil //nolint:nilerr // such a caller has nothing to verify
	}
	orgs, err := a.service.db.OrgsWhereUnverified(ctx, who.User.ID)
	return len(orgs) > 0, err
}

// RequestVerification mails the caller a link with which to verify their address.
func (a Accounts) RequestVerification(ctx context.Context, who Identity) error {
	if err := who.requireAccountHolder(); err != nil {
		return err
	}
	message := &mail.Message{To: who.User.Email, Subject: "Verify your address for Toolgate", Text: fmt.Sprintf(
		"Open this link, signed in to Toolgate, to confirm that this address is yours:\n\n%s%s?token=%s\n\nIt works for %d minutes. If you did not ask for it, ignore this mail and pass it to nobody.\n",
		a.service.Config.PublicURL, VerifyPath, a.service.linkToken(verifyLink, who.User, time.Now()), int(MailLinkLifetime.Minutes()))}
	switch {
	case ownedByProvider(who.User):
		return refuse(Conflict, "Your identity provider vouches for this address, so there is nothing to verify.")
	case !a.service.Config.Mail.Available():
		return refuse(Conflict, "This installation sends no mail. Ask whoever runs it to set a mail server.")
	case !a.service.mayMail(ctx, mailCharge(attemptWindow, maxLinksPerAccount, verifyLink, who.User.ID)),
		!a.service.outbox.Post(who.User.ID, func(context.Context) (*mail.Message, error) { return message, nil }):
		return refuse(Busy, "Several links have been sent already. Use one of those, or try again in %d min.", int(attemptWindow.Minutes()))
	}
	return nil
}

// ConfirmVerification needs both the link and its account's sign-in. Otherwise someone who opened
// a mail that they never asked for would vouch for whoever had typed their address.
func (a Accounts) ConfirmVerification(ctx context.Context, who Identity, token string) error {
	if err := who.requireAccountHolder(); err != nil {
		return err
	}
	user, err := a.service.userOfLink(ctx, verifyLink, token)
	if err != nil {
		return err
	} else if user.ID != who.User.ID {
		return refuse(Forbidden, "This link is for another account. Sign in to that one, and open it again.")
	}
	return a.verifyAddress(ctx, user, false)
}

// verifyAddress marks the address as verified in each of the account's organisations. After a reset,
// the account may have changed hands.
func (a Accounts) verifyAddress(ctx context.Context, user store.User, reset bool) error {
	orgs, err := a.service.db.OrgsWhereUnverified(ctx, user.ID)
	who := Identity{User: user}
	for _, org := range orgs {
		_, failure := commit(ctx, a.service, org, who, "member.verify", func(tx *store.Tx) (done edit[store.Member], _ error) {
			before, err := tx.Member(ctx, user.ID)
			if errors.Is(err, store.ErrNotFound) || before.EmailVerified {
				return done, errUnchanged
			} else if err != nil {
				return done, err
			}
			after := before
			after.EmailVerified = true
			if after, err = saveMember(ctx, tx, who, after); err == nil && reset {
				err = shutOutEarlierHolder(ctx, tx, before, after)
			}
			return edit[store.Member]{user.ID, user.Email, &before, &after}, err
		})
		err = errors.Join(err, failure)
	}
	return err
}

// shutOutEarlierHolder keeps whoever typed the address from gaining by its owner's proof: through
// a sign-on that they linked, or through tokens that would move to the directory's groups.
func shutOutEarlierHolder(ctx context.Context, tx *store.Tx, before, after store.Member) error {
	if err := tx.DeleteIdentities(ctx, before.ID); err != nil || slices.Equal(before.Groups, after.Groups) {
		return err
	}
	return tx.RevokeAgentsOf(ctx, before.ID)
}
