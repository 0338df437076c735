package consultest

import "syscall"

// diesWithParent keeps an agent from outliving a test binary that panics or is killed.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
