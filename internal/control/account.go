package control

import (
	"context"
	"errors"
	"net/mail"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// SignInLifetime is how long a sign-in token lasts.
const SignInLifetime = 24 * time.Hour

// MinPasswordLength is the fewest characters that a password may have.
const MinPasswordLength = 8

const signInAudience = "toolgate/sign-in"

var errSignIn = refuse(Unauthenticated, "Sign in first: the token is missing, wrong or expired.")

// SignUp asks for an account and its first organisation.
type SignUp struct {
	Email, Password, Organisation string
}

// NewAccount is the result of signing up.
type NewAccount struct {
	Token        string             `json:"token"`
	User         store.User         `json:"user"`
	Organisation store.Organisation `json:"organisation"`
}

// SignupOpen reports whether a stranger may sign up now.
func (s *Service) SignupOpen(ctx context.Context) (bool, error) {
	if s.Config.OpenSignup {
		return true, nil
	}
	taken, err := s.db.AnyUser(ctx)
	return !taken, err
}

// SignUp makes an account, and an organisation with it as admin.
func (s *Service) SignUp(ctx context.Context, in SignUp) (NewAccount, error) {
	user, err := newUser(in.Email, in.Password)
	if err != nil {
		return NewAccount{}, err
	}
	name, err := cleanName("organisation", in.Organisation)
	if err != nil {
		return NewAccount{}, err
	}
	account := NewAccount{User: user}
	err = s.db.CreateUser(ctx, user, !s.Config.OpenSignup, store.NewID(), func(tx *store.Tx) (err error) {
		account.Organisation, err = found(ctx, tx, Identity{User: user}, name)
		return err
	})
	switch {
	case errors.Is(err, store.ErrNotFirst):
		return NewAccount{}, refuse(Forbidden, "Sign-up is by invitation only.")
	case errors.Is(err, store.ErrDuplicate):
		return NewAccount{}, &Error{Kind: Conflict, Field: "email", Message: "That address has an account already. Sign in instead."}
	case err != nil:
		return NewAccount{}, explain(err)
	}
	account.Token, err = s.signInToken(user)
	return account, err
}

func newUser(email, password string) (store.User, error) {
	email = normalEmail(email)
	if address, err := mail.ParseAddress(email); err != nil || address.Address != email || len(email) > 254 {
		return store.User{}, invalid("email", "That is not an e-mail address.")
	}
	if utf8.RuneCountInString(password) < MinPasswordLength {
		return store.User{}, invalid("password", "The password needs at least %d characters.", MinPasswordLength)
	}
	return store.User{ID: store.NewID(), Email: email, PasswordHash: secret.HashPassword(password), CreatedAt: time.Now()}, nil
}

func normalEmail(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }

// Login checks a password and returns a sign-in token.
func (s *Service) Login(ctx context.Context, email, password string) (string, error) {
	user, err := s.db.UserByEmail(ctx, normalEmail(email))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", explain(err)
	}
	if !secret.CheckPassword(password, user.PasswordHash) {
		return "", refuse(Unauthenticated, "The e-mail address or the password is wrong.")
	}
	return s.signInToken(user)
}

func (s *Service) signInToken(user store.User) (string, error) {
	return s.keys.SignJWT(jwt.RegisteredClaims{
		Subject:   user.ID.String(),
		Audience:  jwt.ClaimStrings{signInAudience},
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(SignInLifetime)),
	})
}

// signedIn finds who holds a sign-in token.
func (s *Service) signedIn(ctx context.Context, token string) (Identity, error) {
	var claims jwt.RegisteredClaims
	if s.keys.ParseJWT(token, signInAudience, &claims) != nil {
		return Identity{}, errSignIn
	}
	id, err := uuid.Parse(claims.Subject)
	if err != nil {
		return Identity{}, errSignIn
	}
	user, err := s.db.User(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return Identity{}, errSignIn
	}
	return Identity{User: user}, err
}
