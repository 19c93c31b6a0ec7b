package api

import (
	"context"
	"net/http"
)

type resetRequest struct {
	Email string `json:"email"`
}

type resetConfirmation struct {
	Token    string `json:"token" doc:"From the link in the mail"`
	Password string `json:"password"`
}

type addressConfirmation struct {
	Token string `json:"token" doc:"From the link in the mail"`
}

func mailRoutes(public, private routes) {
	accepted := func(path, summary string) route { return route{http.MethodPost, path, http.StatusAccepted, summary} }
	done := func(path, summary string) route { return route{http.MethodPost, path, http.StatusNoContent, summary} }

	register(public, accepted("/auth/password-reset", "Ask for a password reset"), func(ctx context.Context, in *struct{ Body resetRequest }) (*struct{}, error) {
		return nil, public.service.Accounts.RequestPasswordReset(ctx, in.Body.Email)
	})
	register(public, done("/auth/password-reset/confirm", "Confirm a password reset"), func(ctx context.Context, in *struct{ Body resetConfirmation }) (*struct{}, error) {
		return nil, public.service.Accounts.ConfirmPasswordReset(ctx, in.Body.Token, in.Body.Password)
	})
	register(private, accepted("/auth/verification", "Ask to verify the address"), func(ctx context.Context, _ *struct{}) (*struct{}, error) {
		return nil, public.service.Accounts.RequestVerification(ctx, identity(ctx))
	})
	register(private, done("/auth/verification/confirm", "Verify the address"), func(ctx context.Context, in *struct{ Body addressConfirmation }) (*struct{}, error) {
		return nil, public.service.Accounts.ConfirmVerification(ctx, identity(ctx), in.Body.Token)
	})
}
