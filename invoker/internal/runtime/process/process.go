// Package process runs functions that are given by a command.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/child"
	"tappet/internal/util/ports"
	"tappet/invoker/internal/code"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
	"tappet/invoker/internal/runtime/contract"
	"tappet/invoker/internal/secret"
)

// Runtime starts each instance as a process that listens on $PORT.
type Runtime struct {
	dir     string
	secrets secretFolders
	env     func() map[string]string
	output  func(id spec.FunctionID) io.WriteCloser
	vault   *secret.Vault
	code    *code.Store
}

// New returns a runtime whose commands run in dir, unless they have a source. Env is what every instance is told about
// its worker, and output returns the place for what one prints.
func New(
	dir, stateDir string,
	env func() map[string]string,
	output func(id spec.FunctionID) io.WriteCloser,
	sources *code.Store,
	vault *secret.Vault,
) Runtime {
	return Runtime{dir: dir, secrets: newSecretFolders(stateDir), env: env, output: output, code: sources, vault: vault}
}

const stopGrace = 2 * time.Second

type instance struct {
	*child.Process
	group   int
	target  forward.Target
	port    *ports.Reservation
	output  io.WriteCloser
	secrets secretFolder
	source  code.Folder
}

func (i *instance) Target() *forward.Target { return &i.target }

func (i *instance) Stop() { i.free(stopGrace) }

func (i *instance) free(grace time.Duration) {
	if i.Process != nil {
		i.Process.Stop(grace)
		i.reapOrphans()
	}
	i.port.Release()
	_ = i.output.Close()
	i.secrets.remove()
	i.source.Release()
}

// reapOrphans collects the command's children that were reparented to us. They have all been killed.
// Orphans become ours while a container is being created, or if we are process 1.
func (i *instance) reapOrphans() {
	for i.group > 1 {
		if _, err := syscall.Wait4(-i.group, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// Start runs the command, and waits until it is ready.
func (r Runtime) Start(ctx context.Context, name string, function spec.Function) (pool.Instance, error) {
	secrets, err := r.vault.Open(name, function)
	if err != nil {
		return nil, err
	}
	source, err := r.code.OpenSource(ctx, function, false)
	if err != nil {
		return nil, err
	}
	port, err := ports.Reserve()
	if err != nil {
		source.Release()
		return nil, err
	}
	id := function.ID(name)
	i := &instance{port: port, output: r.output(id), source: source}
	i.target.Dial = contract.Loopback(port.Port, func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	})
	if err := r.run(i, id, function, secrets); err != nil {
		i.free(0)
		return nil, fmt.Errorf("cannot run %s: %w", function.Command[0], err)
	}
	if err := contract.AwaitReady(ctx, i, i.target.Dial, "$PORT", function); err != nil {
		i.free(0)
		return nil, fmt.Errorf("%s %w", function.Command[0], err)
	}
	return i, nil
}

func (r Runtime) run(i *instance, id spec.FunctionID, function spec.Function, secrets secret.Set) (err error) {
	env := r.env()
	env["TAPPET_FUNCTION"] = id.Name
	env["TAPPET_REVISION"] = id.Revision
	maps.Copy(env, contract.PortEnv(function.Env, i.port.Port))
	if len(secrets) > 0 {
		if i.secrets, err = r.secrets.write(secrets); err != nil {
			return err
		}
		env[secret.DirVariable] = i.secrets.path
	}
	maps.Copy(env, function.Env)
	cmd := exec.Command(function.Command[0], function.Command[1:]...)
	cmd.Dir = cmp.Or(i.source.Path, r.dir)
	cmd.Stdout = i.output
	cmd.Stderr = i.output
	cmd.Env = inherited()
	for key, value := range env {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	if i.Process, err = child.StartTree(cmd); err == nil {
		i.group = cmd.SysProcAttr.Pgid
	}
	return err
}

// inherited is the invoker's environment, without what would let a function act as the invoker.
func inherited() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "CONSUL_") || strings.HasPrefix(entry, "TAPPET_") ||
			strings.HasPrefix(entry, "NOTIFY_SOCKET=")
	})
}
