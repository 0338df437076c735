// Package process runs functions that are given by a command.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"tappet/internal/child"
	"tappet/internal/ports"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
)

// Runtime starts each instance as a process that listens on $PORT.
type Runtime struct {
	// Dir is where commands run.
	Dir string
	// Env is what every instance is told about its worker.
	Env func() []string
	// Output returns the place for what one instance prints.
	Output func(function string) io.WriteCloser
}

const stopGrace = 2 * time.Second

type instance struct {
	*child.Process
	target forward.Target
	port   *ports.Reservation
	output io.Closer
}

func (i *instance) Target() *forward.Target { return &i.target }

func (i *instance) Stop() {
	i.Process.Stop(stopGrace)
	i.port.Release()
	_ = i.output.Close()
}

// Start runs the command, and waits until it listens.
func (r Runtime) Start(ctx context.Context, name string, function spec.Function) (pool.Instance, error) {
	port, err := ports.Reserve()
	if err != nil {
		return nil, err
	}
	output := r.Output(name)
	cmd := exec.Command(function.Command[0], function.Command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, output, output
	cmd.Env = append(append(inherited(), r.Env()...), "TAPPET_FUNCTION="+name, "PORT="+strconv.Itoa(port.Port))
	for key, value := range function.Env {
		cmd.Env = append(cmd.Env, key+"="+value)
	}
	process, err := child.Start(cmd)
	if err != nil {
		port.Release()
		_ = output.Close()
		return nil, fmt.Errorf("cannot run %s: %w", function.Command[0], err)
	}
	i := &instance{Process: process, port: port, output: output}
	address, err := i.awaitListening(ctx)
	if err != nil {
		i.Process.Stop(0)
		i.Stop()
		return nil, fmt.Errorf("%s %w", function.Command[0], err)
	}
	i.target.Dial = func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) }
	return i, nil
}

// inherited is the invoker's environment, without what would let a function act as the invoker.
func inherited() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "CONSUL_") || strings.HasPrefix(entry, "TAPPET_")
	})
}

// awaitListening tries both loopback addresses, since "localhost" means either.
func (i *instance) awaitListening(ctx context.Context) (string, error) {
	for began := time.Now(); ; {
		for _, host := range []string{"127.0.0.1", "::1"} {
			address := net.JoinHostPort(host, strconv.Itoa(i.port.Port))
			if conn, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
				_ = conn.Close()
				return address, nil
			}
		}
		select {
		case <-time.After(min(time.Millisecond+time.Since(began)/20, 50*time.Millisecond)):
		case <-i.Done():
			return "", fmt.Errorf("ended before it listened on $PORT: %s", i.Outcome())
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return "", errors.New("did not listen on $PORT within its start_timeout")
			}
			return "", ctx.Err()
		}
	}
}
