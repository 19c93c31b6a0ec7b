package bridge

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a process and all that it starts.
type group struct {
	job windows.Handle
	cmd *exec.Cmd
}

// startGroup starts cmd in a job that Windows kills when its handle closes, however the bridge dies.
func startGroup(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job: job, cmd: cmd}
	if err := g.start(); err != nil {
		g.release()
		return nil, err
	}
	return g, nil
}

func (g *group) start() error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	g.cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	if err := g.cmd.Start(); err != nil {
		return err
	}
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(g.cmd.Process.Pid))
	if err == nil {
		defer windows.CloseHandle(handle)
		err = windows.AssignProcessToJobObject(g.job, handle)
	}
	if err != nil {
		g.terminate()
		_ = g.cmd.Wait()
	}
	return err
}

// terminate kills the process, as Windows has no signal that asks.
func (g *group) terminate() { _ = g.cmd.Process.Kill() }

// release kills what is left of the group.
func (g *group) release() { _ = windows.CloseHandle(g.job) }
