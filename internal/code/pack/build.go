package pack

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"tappet/internal/spec"
	"tappet/internal/util/child"
)

// build is a function's build in one folder.
type build struct {
	command    []string
	root, arch string
	output     io.Writer
}

func (b build) run(ctx context.Context) error {
	cmd := exec.Command(b.command[0], b.command[1:]...)
	cmd.Dir = b.root
	cmd.Stdout = b.output
	cmd.Stderr = b.output
	if b.arch != spec.AnyArch {
		system, arch, hasSystem := strings.Cut(b.arch, "/")
		if !hasSystem {
			system, arch = "linux", system
		}
		cmd.Env = append(cmd.Environ(), "TAPPET_ARCH="+arch, "GOOS="+system, "GOARCH="+arch)
	}
	process, err := child.Start(cmd)
	if err != nil {
		return fmt.Errorf("the build did not start: %w", err)
	}
	select {
	case <-process.Done():
	case <-ctx.Done():
		process.Stop(0)
		return ctx.Err()
	}
	if process.ExitCode() != 0 {
		return fmt.Errorf("the build failed: %s ended with %s", b.command[0], process.Outcome())
	}
	return nil
}
