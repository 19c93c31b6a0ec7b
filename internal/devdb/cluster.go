package devdb

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// A cluster is the files of one Postgres, and the means to run programs on them.
type cluster struct {
	home     string // belongs to the account
	handle   *os.File
	binaries string
	as       *account
}

// major returns the version that wrote the data, or 0 if there is none yet.
func (c *cluster) major() (int, error) {
	text, err := os.ReadFile(filepath.Join(c.home, "data", "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// open clears away whatever a killed run left behind.
func (c *cluster) open(ctx context.Context) error {
	lock, err := evictOrphan(ctx, c.home+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := os.MkdirAll(c.home, 0o700); err != nil {
		return err
	}
	if c.as != nil {
		if err := os.Chown(c.home, c.as.uid, c.as.gid); err != nil {
			return err
		}
	}
	// The lock proves the old server gone, even if its process id is in use again.
	for _, stale := range []string{"data/postmaster.pid", "draft", "password"} {
		if err := os.RemoveAll(filepath.Join(c.home, stale)); err != nil {
			return err
		}
	}
	c.handle, err = os.Open(c.home)
	return err
}

// create runs initdb beside the final place, so that an interrupted run leaves no half-made data.
func (c *cluster) create(ctx context.Context, password string) error {
	file, err := os.OpenFile(filepath.Join(c.home, "password"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(password)
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	initdb, err := spawn(ctx, c.command("initdb", "-D", c.path("draft"), "--pwfile", c.path("password"),
		"--username=postgres", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"), c.home, c.as)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return errors.Join(ctx.Err(), initdb.stop())
	case <-initdb.exited:
	}
	if initdb.err != nil {
		return initdb.failure()
	}
	return os.Rename(filepath.Join(c.home, "draft"), filepath.Join(c.home, "data"))
}

// byHandle says whether programs get the home folder as an open file. That
// way the account needs no right to the folders above, such as root's home.
func (c *cluster) byHandle() bool { return c.as != nil && runtime.GOOS == "linux" }

// path returns the name by which a program from command knows a file in the home folder.
func (c *cluster) path(name string) string {
	if c.byHandle() {
		return "/proc/self/fd/3/" + name
	}
	return filepath.Join(c.home, name)
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.binaries, program), args...)
	cmd.Env = append(os.Environ(), "LC_ALL=C") // Postgres on macOS will not start without a valid locale
	if c.byHandle() {
		cmd.ExtraFiles = []*os.File{c.handle}
	}
	return cmd
}
