package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func resetPasswordCommand() *cobra.Command {
	cmd := withSettings(&cobra.Command{
		Use:   "reset-password EMAIL",
		Short: "Give an account a new random password, and sign it out everywhere",
	}, config.Default(), []string{"database-url"}, func(cmd *cobra.Command, cfg config.Config) error {
		if cfg.DatabaseURL == "" {
			return config.ErrNoDatabase
		}
		db, err := store.Open(cmd.Context(), cfg.DatabaseURL)
		if err != nil {
			return failed(err)
		}
		defer db.Close()
		password, err := control.ResetPassword(cmd.Context(), db, cmd.Flags().Arg(0))
		if err != nil {
			return failed(err)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), password)
		return err
	})
	cmd.Args = cobra.ExactArgs(1)
	return cmd
}
