package code

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncFileSystem is far quicker than a sync of each of thousands of files.
func syncFileSystem(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}

// bootID is empty if it is not known.
func bootID() []byte {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return id
}
