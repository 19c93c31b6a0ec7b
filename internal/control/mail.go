package control

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/store"
)

const (
	// MailLinkLifetime is how long a link to reset a password, or to verify an address, works.
	MailLinkLifetime = 30 * time.Minute

	// Within attemptWindow.
	maxLinksPerAccount, maxResetsPerClient = 3, 100
	// Within a day, for one organisation.
	maxInvitationMails, maxInvitationMailsPerAddress = 200, 3
)

// linkPurpose keeps one kind of link from serving as another.
type linkPurpose string

const (
	resetLink  linkPurpose = "password reset"
	verifyLink linkPurpose = "address verification"
)

// mailLink is what a link's token holds, sealed. Ending the account's sign-ins raises its epoch, and so ends its links.
type mailLink struct {
	User           uuid.UUID
	Epoch, Expires int64
}

func (s *Service) linkToken(purpose linkPurpose, user store.User, now time.Time) string {
	plain, _ := binary.Append(nil, binary.BigEndian, mailLink{user.ID, int64(user.Epoch), now.Add(MailLinkLifetime).Unix()}) // Its size is fixed.
	return base64.RawURLEncoding.EncodeToString(s.keys.Seal(plain, string(purpose)))
}

func (s *Service) openLink(purpose linkPurpose, token string) (link mailLink, ok bool) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil {
		return link, false
	}
	plain, err := s.keys.Open(sealed, string(purpose))
	if err == nil {
		_, err = binary.Decode(plain, binary.BigEndian, &link)
	}
	return link, err == nil && time.Now().Unix() < link.Expires
}

var errBadLink = invalid("token", "This link has been used, has expired or is not whole. Ask for a new one.")

// userOfLink finds the account that a link was mailed to.
func (s *Service) userOfLink(ctx context.Context, purpose linkPurpose, token string) (store.User, error) {
	link, ok := s.openLink(purpose, token)
	if !ok {
		return store.User{}, errBadLink
	}
	user, err := s.db.User(ctx, link.User)
	if errors.Is(err, store.ErrNotFound) || err == nil && (int64(user.Epoch) != link.Epoch || ownedByProvider(user)) {
		return store.User{}, errBadLink
	}
	return user, err
}

func ownedByProvider(user store.User) bool { return user.SignOn != nil || user.OwnerOrgID != nil }

func mailCharge(window time.Duration, most int64, subject ...any) limit.Charge {
	sum := sha256.Sum256(fmt.Appendln(nil, subject...))
	return limit.Charge{Counter: limit.Counter{Key: "mails:" + hex.EncodeToString(sum[:16]), Window: window}, Cost: 1, Max: most}
}

// mayMail counts a mail, if the charges allow one more. During an outage this node counts alone.
func (s *Service) mayMail(ctx context.Context, charges ...limit.Charge) bool {
	reservation := limit.Reservation{Call: store.NewID(), Charges: charges}
	counted, err := s.counters.Reserve(ctx, reservation)
	if err != nil {
		counted, err = s.localAttempts.Reserve(ctx, reservation)
	}
	return err == nil && counted.Admitted
}

// mailInvitation reports whether the invitation is on its way to its address.
func (o *Org) mailInvitation(ctx context.Context, invitation IssuedInvitation) bool {
	const day = 24 * time.Hour
	if invitation.Email == "" || o.service.Config.Mail.Server == nil ||
		!o.service.mayMail(ctx, mailCharge(day, maxInvitationMails, o.ID), mailCharge(day, maxInvitationMailsPerAddress, o.ID, invitation.Email)) {
		return false
	}
	message := &mail.Message{To: invitation.Email, Subject: "You are invited to an organisation on Toolgate", Text: fmt.Sprintf(
		"%q invites you to join %q on Toolgate, with the role %s.\n\n%s\n\nThe link works once, until %s. If you do not expect it, ignore this mail.\n",
		invitation.InvitedBy, o.Name, invitation.Role, invitation.URL, invitation.ExpiresAt.UTC().Format("2 January 2006, 15:04 MST"))}
	return o.service.outbox.Post(o.ID, func(context.Context) (*mail.Message, error) { return message, nil })
}
