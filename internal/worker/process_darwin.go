package worker

import (
	"os/exec"
	"syscall"
)

func spawn(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

func killGroup(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }
