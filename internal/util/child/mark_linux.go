package child

import "golang.org/x/sys/unix"

// setLimit fails for a setuid program, or under a low hard limit. The variable then has to do.
func (m mark) setLimit(pid int) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil {
		limit.Cur = uint64(m)
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &limit, nil)
	}
}
