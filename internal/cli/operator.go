package cli

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/devdb"
	"github.com/toolgate/toolgate/store"
)

// operatorCommand takes one argument, and works on an installation's database or on that of dev.
func operatorCommand(use, short string, work func(*cobra.Command, *store.DB) error) *cobra.Command {
	data, _ := devdb.DefaultPath() // without a home folder there is no default
	cmd := withSettings(&cobra.Command{Use: use, Short: short}, config.Default(), []string{"database-url"}, func(cmd *cobra.Command, cfg config.Config) error {
		workOn := func(url string) error {
			db, err := store.Open(cmd.Context(), url)
			if err != nil {
				return err
			}
			defer db.Close()
			return work(cmd, db)
		}
		if cfg.DatabaseURL != "" && !cmd.Flags().Changed("data") {
			return failed(workOn(cfg.DatabaseURL))
		}
		err := devdb.WithDatabase(cmd.Context(), data, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)), func(url string) error {
			fmt.Fprintln(cmd.ErrOrStderr(), "Using the database of toolgate dev in", data)
			return workOn(url)
		})
		if errors.Is(err, devdb.ErrNoInstallation) {
			return fmt.Errorf("%w: name its folder with --data. For any other installation, %w", err, config.ErrNoDatabase)
		}
		return failed(err)
	})
	cmd.Flags().StringVar(&data, "data", data, "the `DIR` of toolgate dev, which is used if no database is given")
	cmd.Args = cobra.ExactArgs(1)
	return cmd
}
