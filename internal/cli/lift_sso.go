package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func liftSignOnCommand() *cobra.Command {
	return operatorCommand("lift-sso ORGANISATION", "Let passwords open an organisation that requires single sign-on", func(cmd *cobra.Command, db *store.DB) error {
		invitation, err := control.LiftRequiredSignOn(cmd.Context(), db, cmd.Flags().Arg(0))
		if err != nil {
			return err
		}
		said := "Single sign-on is no longer required there.\n"
		if invitation != "" {
			said += "No admin has a password, so send one of them this invitation, under the dashboard's address:\n" + control.JoinPath + "?token=" + invitation + "\n"
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), said)
		return err
	})
}
