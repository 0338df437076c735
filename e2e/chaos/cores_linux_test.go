package chaos

import "golang.org/x/sys/unix"

// keepToCore binds the calling thread to one of the cores that it may use, counted from zero.
func keepToCore(nth int) error {
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for core, seen := 0, 0; seen < allowed.Count(); core++ {
		if !allowed.IsSet(core) {
			continue
		}
		if seen == nth {
			one.Set(core)
		}
		seen++
	}
	return unix.SchedSetaffinity(0, &one)
}
