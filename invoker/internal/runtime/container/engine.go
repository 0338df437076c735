// Package container runs functions that are given by an image, on whichever engine the worker has.
//
// It pulls each version's image once, creates containers ahead of need, and speaks each function's contract.
package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"tappet/internal/spec"
	"tappet/invoker/internal/secret"
)

// Engine runs containers. It is safe for concurrent use, and so are its images.
type Engine interface {
	// Pull makes an image ready to run. Its errors are worded to follow the image's name.
	Pull(ctx context.Context, reference string, progress func(string)) (Image, error)
	// Close must be called after every container has been stopped.
	Close() error
}

// Image is ready to run until Release.
type Image interface {
	// NewContainer does no work yet. The container must be stopped, whatever else happens to it.
	NewContainer(config Config, output io.Writer) Container
	Defaults() Defaults
	Release()
}

// Defaults are what an image says of its process.
type Defaults struct {
	Env, Cmd   []string
	WorkingDir string
}

// ErrImageGone means that somebody has removed an image from the engine.
var ErrImageGone = errors.New("its image was removed from the engine")

// Container is used by one goroutine until Start has returned.
type Container interface {
	// Create does all that Start would, short of running the program. It is optional.
	Create(ctx context.Context) error
	Start(ctx context.Context) error
	// Dial connects to its port.
	Dial(ctx context.Context) (net.Conn, error)
	// Callback takes the connections that it makes to the address in Config.CallbackVariable.
	Callback() net.Listener
	// Done is closed when it has ended, and then Outcome says why.
	Done() <-chan struct{}
	Outcome() string
	// EndsWithin is how long after its connections break Done may close.
	EndsWithin() time.Duration
	// SetCPU changes its limit, in cores. It may be called at any time after Start.
	SetCPU(cores float64) error
	// MemoryUsed is in bytes, and zero if it is not known.
	MemoryUsed() int64
	// Stop asks the program to end, kills it after grace, and frees all that the container holds.
	Stop(grace time.Duration) error
}

// Config is what an engine adds to an image.
type Config struct {
	Function string
	// Args replaces the image's CMD, and Env overrides its variables.
	Args []string
	Env  map[string]string
	// Either the container listens on Port, or it is told in CallbackVariable where to connect.
	Port             int
	CallbackVariable string
	Memory           int64
	// CPU is in cores, and zero for no limit.
	CPU       float64
	Processes int64
	Secrets   secret.Set
	// Source is a folder for the container to have at spec.SourceDir, and to start in. Nothing else is in its parent.
	Source string
}

// DirOr returns the working directory in an image that states this one.
func (c Config) DirOr(stated string) string {
	if c.Source != "" {
		return spec.SourceDir
	}
	return stated
}

// ArgsOr returns what follows the entrypoint of an image with this CMD.
func (c Config) ArgsOr(cmd []string) []string {
	if len(c.Args) > 0 {
		return c.Args
	}
	return cmd
}

// SecretDirs returns the folders in which a container finds its secrets: Docker's and OpenFaaS's.
func SecretDirs() []string { return []string{"/run/secrets", "/var/openfaas/secrets"} }

// Capabilities returns those that a container's root keeps: enough to arrange its own files and to become another user.
func Capabilities() []string {
	return []string{
		"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_KILL", "CAP_NET_BIND_SERVICE", "CAP_SETGID", "CAP_SETUID",
	}
}

// Outcome describes how a container ended. By convention, the status of one that a signal ended is 128 plus the signal.
func (c Config) Outcome(status int, outOfMemory bool) string {
	overrun := "for using more than its memory of " + humanize.IBytes(uint64(c.Memory))
	switch {
	case outOfMemory && status != 0:
		return "killed " + overrun
	case status == 128+int(syscall.SIGKILL):
		// Podman does not always say.
		return "killed, by another program or " + overrun
	}
	return fmt.Sprintf("exit status %d", status)
}
