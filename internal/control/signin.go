package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// SignInLifetime is how long a sign-in token lasts.
const SignInLifetime = 24 * time.Hour

const (
	signInAudience = "toolgate/sign-in"
	// orgSignInAudience is for a token that opens one organisation. An earlier release would take it for more.
	orgSignInAudience = "toolgate/organisation-sign-in"
)

var (
	errSignIn   = refuse(Unauthenticated, "Sign in first: the token is missing, wrong, expired or signed out.")
	errPassword = refuse(Unauthenticated, "The e-mail address or the password is wrong.")
)

type signInClaims struct {
	jwt.RegisteredClaims
	Epoch int       `json:"epoch"`
	Org   uuid.UUID `json:"org,omitzero"`
}

// Login checks a password and returns a sign-in token.
func (a Accounts) Login(ctx context.Context, email, password string) (string, error) {
	user, err := a.checkPassword(ctx, normalEmail(email), password)
	if err != nil {
		return "", err
	}
	return a.signInToken(user)
}

func (a Accounts) checkPassword(ctx context.Context, email, password string) (store.User, error) {
	user, err := a.service.db.UserByEmail(ctx, email)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return user, explain(err)
	}
	refund, err := a.countLoginAttempt(ctx, email, user.PasswordHash)
	if err != nil {
		return store.User{}, err
	}
	if !secret.CheckPassword(password, user.PasswordHash) {
		return store.User{}, errPassword
	}
	refund()
	return user, nil
}

// resetSignIn saves how a user signs in, unless their sign-ins have ended since the user was read.
func (a Accounts) resetSignIn(ctx context.Context, user store.User) (store.User, error) {
	user, err := a.service.db.ResetSignIn(ctx, user)
	if errors.Is(err, store.ErrNotFound) {
		return user, errSignIn
	}
	return user, err
}

func (a Accounts) signInToken(user store.User) (string, error) {
	return a.signInTokenFor(user, signInAudience, uuid.Nil)
}

func (a Accounts) signInTokenFor(user store.User, audience string, org uuid.UUID) (string, error) {
	return a.service.keys.SignJWT(signInClaims{Epoch: user.Epoch, Org: org, RegisteredClaims: jwt.RegisteredClaims{
		ID:        rand.Text(),
		Subject:   user.ID.String(),
		Audience:  jwt.ClaimStrings{audience},
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(SignInLifetime)),
	}})
}

// authenticateSession finds who holds a sign-in token.
func (a Accounts) authenticateSession(ctx context.Context, token string) (Identity, error) {
	var claims signInClaims
	if a.service.keys.ParseJWT(token, signInAudience, &claims) != nil && a.service.keys.ParseJWT(token, orgSignInAudience, &claims) != nil {
		return Identity{}, errSignIn
	}
	id, err := uuid.Parse(claims.Subject)
	if err != nil {
		return Identity{}, errSignIn
	}
	user, err := a.service.db.User(ctx, id)
	// A token with no id is known by its expiry.
	signIn := cmp.Or(claims.ID, strconv.FormatInt(claims.ExpiresAt.Unix(), 10))
	if errors.Is(err, store.ErrNotFound) || err == nil && (user.Epoch != claims.Epoch || user.EndedSignIns[signIn] != 0) {
		return Identity{}, errSignIn
	}
	return Identity{User: user, signIn: signIn, signInExpires: claims.ExpiresAt.Time, onlyOrg: claims.Org}, err
}

// ChangePassword ends the caller's sign-ins, and returns the token of a new one.
func (a Accounts) ChangePassword(ctx context.Context, who Identity, current, next string) (string, error) {
	if err := who.requireAccountHolder(); err != nil {
		return "", err
	}
	user, err := a.checkPassword(ctx, who.User.Email, current)
	if errors.Is(err, errPassword) {
		return "", &Error{Kind: Forbidden, Field: "current_password", Message: "The current password is wrong."}
	} else if err != nil {
		return "", err
	}
	if user.PasswordHash, err = hashPassword("new_password", next); err != nil {
		return "", err
	}
	if user, err = a.resetSignIn(ctx, user); err != nil {
		return "", err
	}
	return a.signInToken(user)
}

// SignOut ends the sign-in that the caller is using.
func (a Accounts) SignOut(ctx context.Context, who Identity) error {
	if err := who.requirePerson(); err != nil {
		return err
	}
	return a.service.db.EndSignIn(ctx, who.User.ID, who.signIn, who.signInExpires)
}

// SignOutEverywhere ends every sign-in of the caller.
func (a Accounts) SignOutEverywhere(ctx context.Context, who Identity) error {
	if err := who.requireAccountHolder(); err != nil && who.User.OwnerOrgID == nil {
		return err
	}
	_, err := a.resetSignIn(ctx, who.User)
	return err
}

// ResetPassword gives an account a random password and signs it out. It is the operator's, who has the database.
func ResetPassword(ctx context.Context, db *store.DB, email string) (password string, _ error) {
	user, err := db.UserByEmail(ctx, normalEmail(email))
	if errors.Is(err, store.ErrNotFound) {
		return "", refuse(NotFound, "there is no account with the address %q", email)
	} else if err != nil {
		return "", err
	}
	password = rand.Text()
	user.PasswordHash = secret.HashPassword(password)
	if _, err = db.ResetSignIn(ctx, user); errors.Is(err, store.ErrNotFound) {
		return "", refuse(Conflict, "the account changed meanwhile: run this again")
	}
	return password, err
}
