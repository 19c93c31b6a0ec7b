package cli

import (
	"github.com/spf13/cobra"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/store"
)

func migrateCommand() *cobra.Command {
	return withSettings(&cobra.Command{
		Use:   "migrate",
		Short: "Bring the database's schema up to date",
		Long:  "Bring the database's schema up to date. Several nodes may run this at once.",
	}, config.Default(), []string{"database-url"}, func(cmd *cobra.Command, cfg config.Config) error {
		if cfg.DatabaseURL == "" {
			return config.ErrNoDatabase
		}
		if err := store.Migrate(cmd.Context(), cfg.DatabaseURL); err != nil {
			return failed(err)
		}
		cmd.PrintErrln("The schema is up to date.")
		return nil
	})
}
