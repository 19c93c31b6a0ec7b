package devdb

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrNoRedis says that the machine has no server to run.
var ErrNoRedis = errors.New("neither redis-server nor valkey-server is installed")

// Redis is a running private Redis or Valkey. It listens on loopback and asks for a password.
type Redis struct {
	URL     string
	Program string

	child *child
}

// StartRedis starts the folder's Redis. Each setting is a line of its configuration.
func (f *Folder) StartRedis(ctx context.Context, settings ...string) (*Redis, error) {
	program, err := findRedis(searchPath(os.Getenv))
	if err != nil {
		return nil, err
	}
	home := filepath.Join(f.Path, "redis")
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	password := rand.Text()
	child, address, err := serve(ctx, func(port string) (*child, error) {
		// The configuration comes on standard input, which keeps the password out of ps.
		cmd := exec.Command(program, "-")
		cmd.Dir = home
		cmd.Stdin = strings.NewReader(strings.Join(append([]string{
			"bind 127.0.0.1", "port " + port, "requirepass " + password, `save ""`, "appendonly yes",
		}, settings...), "\n") + "\n")
		return spawn(ctx, cmd, home, nil)
	}, func(ctx context.Context, address string) error { return pingRedis(ctx, address, password) })
	if err != nil {
		return nil, err
	}
	return &Redis{URL: "redis://:" + password + "@" + address, Program: program, child: child}, nil
}

// Stop shuts the server down and waits for it.
func (r *Redis) Stop() error { return r.child.stop() }

func findRedis(dirs []string) (string, error) {
	for _, dir := range dirs {
		for _, name := range []string{"redis-server", "valkey-server"} {
			if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return program, nil
			}
		}
	}
	return "", ErrNoRedis
}

// pingRedis does without go-redis, which logs every refused connection and then backs off.
func pingRedis(ctx context.Context, address, password string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := fmt.Fprintf(conn, "AUTH %s\r\nPING\r\n", password); err != nil {
		return err
	}
	replies := bufio.NewScanner(conn)
	for _, want := range []string{"+OK", "+PONG"} {
		if !replies.Scan() || replies.Text() != want {
			return fmt.Errorf("it answered %q", replies.Text())
		}
	}
	return nil
}
