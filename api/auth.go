package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

type signUp struct {
	Email        string `json:"email"`
	Password     string `json:"password"`
	Organisation string `json:"organisation" doc:"The name of the account's first organisation"`
}

type login struct {
	Email    string `json:"email"`
	Password string `json:"password"`
}

type signedIn struct {
	Token string `json:"token" doc:"Send it as a bearer token"`
}

func authRoutes(public, private routes) {
	handle(public, create("/auth/signup", "Sign up"), func(ctx context.Context, in *struct{ Body signUp }) (control.NewAccount, error) {
		return public.service.SignUp(ctx, control.SignUp(in.Body))
	})
	handle(public, post("/auth/login", "Sign in"), func(ctx context.Context, in *struct{ Body login }) (signedIn, error) {
		token, err := public.service.Login(ctx, in.Body.Email, in.Body.Password)
		return signedIn{token}, err
	})
	handle(private, get("/auth/me", "Get the caller"), func(ctx context.Context, _ *struct{}) (store.User, error) {
		return identity(ctx).User, nil
	})
}
