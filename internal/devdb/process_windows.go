package devdb

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

const errSharingViolation = syscall.Errno(32)

// tryLock opens path so that nobody else can write it until it is closed.
func tryLock(path string) (*os.File, error) {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	inheritable := &syscall.SecurityAttributes{InheritHandle: 1}
	handle, err := syscall.CreateFile(name, syscall.GENERIC_READ|syscall.GENERIC_WRITE, syscall.FILE_SHARE_READ,
		inheritable, syscall.OPEN_ALWAYS, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if errors.Is(err, errSharingViolation) {
		return nil, errLocked
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

func detach(cmd *exec.Cmd, lock *os.File) {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags:              syscall.CREATE_NEW_PROCESS_GROUP,
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(lock.Fd())},
	}
}

// Windows has no signals; both servers recover from their logs at the next start.
func interrupt(p *os.Process) { _ = p.Kill() }

func (*account) apply(*exec.Cmd) {}
