//go:build unix

package bridge

import (
	"os/exec"
	"syscall"
)

// A group is a process and all that it starts.
type group struct {
	id       int
	watchdog *exec.Cmd
}

// startGroup starts cmd in a process group led by a shell, which kills the group when its input
// ends. That happens however the bridge dies, even by SIGKILL.
func startGroup(cmd *exec.Cmd) (*group, error) {
	g := new(group)
	watchdog := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0") //nolint:noctx // release ends it
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	// In an image with no shell, cmd leads the group itself.
	if watchdog.Start() == nil {
		g.id, g.watchdog = watchdog.Process.Pid, watchdog
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if err := cmd.Start(); err != nil {
		if g.watchdog != nil {
			g.release()
		}
		return nil, err
	}
	if g.watchdog == nil {
		g.id = cmd.Process.Pid
	}
	return g, nil
}

// terminate asks the group to end.
func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

// release kills what is left of the group.
func (g *group) release() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	if g.watchdog != nil {
		_ = g.watchdog.Wait()
	}
}
