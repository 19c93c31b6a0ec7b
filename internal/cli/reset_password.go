package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func resetPasswordCommand() *cobra.Command {
	return operatorCommand("reset-password EMAIL", "Give an account a new random password, unlock it, and sign it out everywhere", func(cmd *cobra.Command, db *store.DB) error {
		password, err := control.ResetPassword(cmd.Context(), db, cmd.Flags().Arg(0))
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), password)
		return err
	})
}
