package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tappet/invoker/internal/host/namespace"
	"tappet/invoker/internal/host/network"
	"tappet/invoker/internal/runtime/container"
	"tappet/invoker/internal/runtime/contract"
)

type runcContainer struct {
	engine *engine
	image  *unpacked
	config container.Config
	output io.Writer
	bundle string
	cgroup cgroup

	// Each of these is nil until the container has come so far.
	network  *network.Network
	dial     contract.Dial
	callback net.Listener
	process  *os.Process

	copying sync.WaitGroup
	done    chan struct{}
	outcome string
}

func (u *unpacked) NewContainer(config container.Config, output io.Writer) container.Container {
	e := u.engine
	id := fmt.Sprintf("%s-%d", e.dir.ID, e.count.Add(1))
	return &runcContainer{
		engine: e, image: u, config: config, output: output,
		bundle: filepath.Join(e.dir.Path, id), cgroup: cgroup{e.dir.Cgroups, id}, done: make(chan struct{}),
	}
}

func (c *runcContainer) Create(ctx context.Context) error { return c.launch(ctx, "create") }

func (c *runcContainer) Start(ctx context.Context) error {
	if c.process != nil {
		return namespace.WithPrivateMounts(c.bundle, func() error { return c.runc(nil, "start") })
	}
	return c.launch(ctx, "run", "--detach")
}

func (c *runcContainer) launch(ctx context.Context, command ...string) error {
	defer c.engine.networks.refillSoon()
	if err := c.connect(ctx); err != nil {
		return err
	}
	go c.cgroup.expectMove()
	if err := os.Mkdir(c.bundle, 0o700); err != nil {
		return err
	}
	printed, output, err := os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	c.copying.Go(func() {
		defer printed.Close()
		_, _ = io.CopyBuffer(c.output, struct{ io.Reader }{printed}, make([]byte, 4096))
	})
	pidFile := filepath.Join(c.bundle, "pid")
	err = namespace.WithPrivateMounts(c.bundle, func() error {
		if err := c.writeBundle(); err != nil {
			return err
		}
		return adopting(func() error {
			return c.runc(output, append(command, "--bundle", c.bundle, "--pid-file", pidFile)...)
		})
	})
	if err != nil {
		if c.cgroup.ranOutOfMemory() {
			return errors.New(c.config.Outcome(1, true))
		}
		return err
	}
	return c.watch(pidFile)
}

func (c *runcContainer) connect(ctx context.Context) (err error) {
	if c.network, err = c.engine.networks.take(ctx); err != nil {
		return err
	}
	c.dial = contract.Loopback(c.config.Port, c.network.Dial)
	if c.config.CallbackVariable != "" {
		c.callback, err = c.network.Listen(callbackAddress)
	}
	return err
}

func (c *runcContainer) watch(pidFile string) error {
	text, err := os.ReadFile(pidFile)
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(string(text))
	if err != nil {
		return err
	}
	if c.process, err = os.FindProcess(pid); err != nil {
		return err
	}
	go func() {
		defer close(c.done)
		state, err := c.process.Wait()
		if err != nil {
			c.outcome = err.Error()
			return
		}
		status := state.ExitCode()
		if how := state.Sys().(syscall.WaitStatus); how.Signaled() {
			status = 128 + int(how.Signal())
		}
		c.outcome = c.config.Outcome(status, c.cgroup.ranOutOfMemory())
	}()
	return nil
}

func (c *runcContainer) Dial(ctx context.Context) (net.Conn, error) { return c.dial(ctx) }
func (c *runcContainer) Callback() net.Listener                     { return c.callback }
func (c *runcContainer) Done() <-chan struct{}                      { return c.done }
func (c *runcContainer) Outcome() string                            { return c.outcome }
func (c *runcContainer) EndsWithin() time.Duration                  { return time.Second }
func (c *runcContainer) SetCPU(cores float64) error {
	return c.cgroup.setQuota(int64(cores * cpuPeriod))
}
func (c *runcContainer) MemoryUsed() int64 { return c.cgroup.memoryUsed() }

// Stop needs no runc: the container is its processes, its cgroups and its bundle.
func (c *runcContainer) Stop(grace time.Duration) error {
	if c.process != nil {
		_ = c.process.Signal(c.stopSignal())
		select {
		case <-c.done:
		case <-time.After(grace):
			_ = c.process.Kill()
			<-c.done
		}
	}
	err := c.cgroup.remove()
	if err == nil {
		c.copying.Wait()
	}
	if c.callback != nil {
		_ = c.callback.Close()
	}
	if c.network != nil {
		c.network.Close()
	}
	return errors.Join(err, os.RemoveAll(c.bundle))
}

func (c *runcContainer) stopSignal() syscall.Signal {
	name := strings.ToUpper(c.image.config.StopSignal)
	number, _ := strconv.Atoi(name)
	return cmp.Or(syscall.Signal(number), unix.SignalNum("SIG"+strings.TrimPrefix(name, "SIG")), syscall.SIGTERM)
}
