package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/toolgate/toolgate/internal/app"
	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/demo"
	"github.com/toolgate/toolgate/internal/devdb"
	"github.com/toolgate/toolgate/internal/secret"
)

// dev is one run of `toolgate dev`.
type dev struct {
	data     string
	withDemo bool

	cfg   config.Config
	out   io.Writer
	log   *slog.Logger
	stops []func() error // run last to first
}

func devCommand() *cobra.Command {
	var d dev
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run everything on this machine, with no set-up",
		Long: `Run the dashboard, the API and a gateway in one process, with a private Postgres
and, if one is installed, a private Redis. Anyone who can reach it may sign up,
and servers on loopback are allowed.`,
	}
	defaultData, _ := devdb.DefaultPath() // without a home folder, --data is asked for below
	cmd.Flags().BoolVar(&d.withDemo, "demo", false, "add two sample MCP servers behind one URL, with policies and a guardrail")
	cmd.Flags().StringVar(&d.data, "data", defaultData, "`DIR` that keeps the databases and keys")

	defaults := config.Default()
	defaults.OpenSignup = true
	defaults.LogLevel = slog.LevelWarn // a line for each request would scroll the welcome away
	return withSettings(cmd, defaults, config.NamesExcept("role"), func(cmd *cobra.Command, cfg config.Config) error {
		if d.data == "" {
			return errors.New("name a folder for the data with --data")
		}
		d.cfg, d.out = cfg, cmd.OutOrStdout()
		d.cfg.Mail.Printer = d.out
		d.cfg.AllowNetworks += ",127.0.0.0/8,::1"
		d.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: cfg.LogLevel}))
		err := ignoreInterrupt(cmd.Context(), d.run(cmd.Context()))
		for i := len(d.stops) - 1; i >= 0; i-- {
			err = errors.Join(err, d.stops[i]())
		}
		return failed(err)
	})
}

func (d *dev) run(ctx context.Context) error {
	ln, err := listen(d.cfg.Listen)
	if err != nil {
		return err
	}
	defer ln.Close()
	folder, err := devdb.Open(d.data)
	if err != nil {
		return err
	}
	d.stops = append(d.stops, folder.Close)
	if d.cfg.SecretKey == "" {
		if d.cfg.SecretKey, err = folder.Secret("secret-key", secret.NewKey); err != nil {
			return err
		}
	}
	database, err := d.startPostgres(ctx, folder)
	if err != nil {
		return err
	}
	counters, err := d.startRedis(ctx, folder)
	if err != nil {
		return err
	}
	node, err := app.New(ctx, d.cfg, ln, d.log)
	if err != nil {
		return err
	}

	welcome := fmt.Sprintf("\nToolgate is running. Press Ctrl-C to stop it.\n\n  Dashboard  %s\n  Data       %s\n  Postgres   %s\n  Counters   %s\n\n",
		node.Config.PublicURL, folder.Path, database, counters)
	if d.withDemo {
		sample, err := demo.Start(ctx, node.Control, folder)
		if err != nil {
			return fmt.Errorf("set up the demo: %w", err)
		}
		d.stops = append(d.stops, sample.Close)
		welcome += sample.Instructions()
	}
	fmt.Fprint(d.out, welcome)
	return node.Run(ctx)
}

// startPostgres fills in the database's URL, and says where it leads.
func (d *dev) startPostgres(ctx context.Context, folder *devdb.Folder) (string, error) {
	if d.cfg.DatabaseURL != "" {
		return "the one in TOOLGATE_DATABASE_URL", nil
	}
	server, url, err := folder.StartDatabase(ctx, d.log)
	if err != nil {
		return "", err
	}
	d.stops = append(d.stops, server.Stop)
	d.cfg.DatabaseURL = url
	return "private, run from " + server.Binaries, nil
}

// startRedis fills in Redis's URL if it can, and says where counters are kept.
func (d *dev) startRedis(ctx context.Context, folder *devdb.Folder) (string, error) {
	if d.cfg.RedisURL != "" {
		return "in the Redis in TOOLGATE_REDIS_URL", nil
	}
	server, err := folder.StartRedis(ctx)
	if errors.Is(err, devdb.ErrNoRedis) {
		return fmt.Sprintf("in memory, so a restart resets them (%v)", err), nil
	}
	if err != nil {
		return "", err
	}
	d.stops = append(d.stops, server.Stop)
	d.cfg.RedisURL = server.URL
	return "in a private Redis, run from " + server.Program, nil
}
