package namespace

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The folders of an overlay, relative to the working directory of WithPrivateMounts.
const (
	// Merged shows the layers as one tree.
	Merged = "rootfs"
	// Changes takes what is written to it, in a form that can be a layer in turn.
	Changes = "files"
)

// MountOverlay stacks layers, lowest first. Call it within WithPrivateMounts.
// A disposable overlay never waits for the disk.
func MountOverlay(layers []string, disposable bool) error {
	for _, dir := range []string{Merged, Changes, "work"} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
	}
	// This is the mode of the container's root, whatever our umask.
	if err := os.Chmod(Changes, 0o755); err != nil {
		return err
	}
	// Short links keep the options within a page, and any comma or colon in a path out of them.
	links := make([]string, len(layers))
	for i, layer := range layers {
		links[len(layers)-1-i] = strconv.Itoa(i)
		if err := os.Symlink(layer, strconv.Itoa(i)); err != nil {
			return err
		}
	}
	options := "lowerdir=" + strings.Join(links, ":") + ",upperdir=" + Changes + ",workdir=work,index=off"
	extra := ",metacopy=off"
	if disposable {
		extra = ",volatile"
	}
	err := unix.Mount("overlay", Merged, "overlay", 0, options+extra)
	if errors.Is(err, unix.EINVAL) { // An older kernel lacks the option.
		err = unix.Mount("overlay", Merged, "overlay", 0, options)
	}
	if err != nil {
		return fmt.Errorf(
			"mount an overlay in the image cache, which must be on a local file system such as ext4 or xfs: %w",
			err,
		)
	}
	return nil
}
