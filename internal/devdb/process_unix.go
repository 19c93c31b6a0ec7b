//go:build unix

package devdb

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// tryLock opens path and locks it until every copy of the file is closed.
func tryLock(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, err
	}
	return f, nil
}

// detach hands the lock to cmd, and keeps Ctrl-C from reaching it: the
// databases must outlive the flushing of the decision log.
func detach(cmd *exec.Cmd, lock *os.File) {
	cmd.ExtraFiles = append(cmd.ExtraFiles, lock)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
}

// interrupt asks for a prompt, clean shutdown, as both servers understand SIGINT.
func interrupt(p *os.Process) {
	_ = p.Signal(os.Interrupt) // callers wait for the process to end, whatever happens here
}

// apply makes cmd run as the account.
func (a *account) apply(cmd *exec.Cmd) {
	if a == nil {
		return
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}
	cmd.Dir = "/"
}
