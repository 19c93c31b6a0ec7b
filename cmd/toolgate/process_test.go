//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
)

// toolgate prepares a command as a user would run it: outside the checkout, with no settings.
func toolgate(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "TOOLGATE_") })
	return cmd
}

// A devProcess is a running `toolgate dev`.
type devProcess struct {
	t      *testing.T
	cmd    *exec.Cmd
	dir    string
	exited chan struct{}
}

func startDev(t *testing.T, args ...string) *devProcess {
	t.Helper()
	cmd := toolgate(t, append([]string{"dev", "--listen", "127.0.0.1:0"}, args...)...)
	p := &devProcess{t: t, cmd: cmd, dir: t.TempDir(), exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p.create("stdout"), p.create("stderr")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // as a shell would
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = cmd.Wait(); close(p.exited) }()
	t.Cleanup(func() { _ = cmd.Process.Signal(syscall.SIGTERM); <-p.exited })
	testenv.Eventually(t, "dev to start", func() bool {
		select {
		case <-p.exited:
			t.Fatalf("dev ended: %s", p.read("stderr"))
		default:
		}
		return strings.Contains(p.read("stdout"), "Toolgate is running")
	})
	return p
}

func (p *devProcess) create(name string) *os.File {
	file, err := os.Create(filepath.Join(p.dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { file.Close() })
	return file
}

func (p *devProcess) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(text)
}

// printed returns the part of the welcome that the pattern's group matches.
func (p *devProcess) printed(pattern string) string {
	p.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.read("stdout"))
	if match == nil {
		p.t.Fatalf("nothing matches %s in:\n%s", pattern, p.read("stdout"))
	}
	return match[1]
}

// signal signals the whole process group, as a terminal does, and waits for the end.
func (p *devProcess) signal(sig syscall.Signal) {
	p.t.Helper()
	if err := syscall.Kill(-p.cmd.Process.Pid, sig); err != nil {
		p.t.Fatal(err)
	}
	<-p.exited
}

// parents maps the id of every running process to its parent's.
func parents(t *testing.T) map[string]string {
	t.Helper()
	out, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); !strings.HasPrefix(fields[2], "Z") {
			all[fields[0]] = fields[1]
		}
	}
	return all
}

func descendants(parents map[string]string, of string) (found []string) {
	for pid, parent := range parents {
		if parent == of {
			found = append(append(found, pid), descendants(parents, pid)...)
		}
	}
	return found
}
