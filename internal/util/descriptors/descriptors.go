// Package descriptors shares out the files and connections that a process may have open.
package descriptors

import "syscall"

// Limit holds for this process and for its Envoy, since Go and Envoy both raise the soft limit to the hard one.
func Limit() int {
	const usual, plenty = 1024, 1 << 20
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return usual
	}
	return int(min(limit.Cur, plenty))
}
