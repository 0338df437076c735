package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/util/backoff"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	containerapi "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"tappet/internal/util/ports"
	"tappet/invoker/internal/runtime/container"
)

type dockerContainer struct {
	*stored
	api    *client.Client
	config container.Config
	output io.Writer
	name   string

	created, started bool
	callback         *callback
	// We choose the published port. Podman would pick one that an outgoing connection can take before the start.
	published *ports.Reservation
	listening atomic.Bool

	// detach ends the goroutines that follow the container.
	detach    func()
	following sync.WaitGroup
	done      chan struct{}
	outcome   string
}

func (s *stored) NewContainer(config container.Config, output io.Writer) container.Container {
	name := fmt.Sprintf("%s-%d", s.engine.dir.ID, s.engine.count.Add(1))
	return &dockerContainer{
		stored: s,
		api:    s.engine.api,
		config: config,
		output: output,
		name:   name,
		detach: func() {},
		done:   make(chan struct{}),
	}
}

func (c *dockerContainer) port() network.Port {
	return network.MustParsePort(strconv.Itoa(c.config.Port) + "/tcp")
}

// uninterrupted ignores cancellation. The engine would go on with a cancelled change, and finish after our clean-up.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
}

func (c *dockerContainer) Create(ctx context.Context) (err error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if c.config.Port != 0 {
		if c.published, err = ports.Reserve(); err != nil {
			return err
		}
	}
	options := c.describe()
	if c.config.CallbackVariable != "" {
		if c.callback, err = c.engine.listenForCallback(ctx); err != nil {
			return fmt.Errorf("listen where the container can connect: %w", err)
		}
		options.Config.Env = append(options.Config.Env, c.config.CallbackVariable+"="+c.callback.address)
	}
	if _, err = c.api.ContainerCreate(ctx, options); errdefs.IsNotFound(err) {
		return container.ErrImageGone
	} else if err != nil {
		return err
	}
	c.created = true
	if err := c.copySource(ctx); err != nil {
		return err
	}
	return c.copySecrets(ctx)
}

func (c *dockerContainer) describe() client.ContainerCreateOptions {
	config := &containerapi.Config{
		Image:       c.id,
		Cmd:         c.config.Args,
		WorkingDir:  c.config.DirOr(""),
		Labels:      map[string]string{ownerLabel: c.engine.dir.ID, functionLabel: c.config.Function},
		Healthcheck: &containerapi.HealthConfig{Test: []string{"NONE"}},
	}
	for name, value := range c.config.Env {
		if name != c.config.CallbackVariable {
			config.Env = append(config.Env, name+"="+value)
		}
	}
	host := &containerapi.HostConfig{
		NetworkMode: network.NetworkBridge,
		CapDrop:     []string{"ALL"},
		CapAdd:      container.Capabilities(),
		SecurityOpt: []string{"no-new-privileges"},
		// The engine's log would keep the secrets that we redact.
		LogConfig: containerapi.LogConfig{Type: "none"},
		Resources: containerapi.Resources{
			Memory: c.config.Memory, MemorySwap: c.config.Memory, PidsLimit: &c.config.Processes,
		},
	}
	if !c.asRoot {
		// Podman hands added capabilities to any user.
		host.CapAdd = []string{"CAP_NET_BIND_SERVICE"}
	}
	if c.config.CPU > 0 {
		host.CPUPeriod = cpuPeriod
		host.CPUQuota = int64(c.config.CPU * float64(host.CPUPeriod))
	}
	if c.config.Port != 0 {
		config.ExposedPorts = network.PortSet{c.port(): {}}
		host.PortBindings = network.PortMap{
			c.port(): {{HostIP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), HostPort: strconv.Itoa(c.published.Port)}},
		}
	}
	return client.ContainerCreateOptions{Name: c.name, Config: config, HostConfig: host}
}

func (c *dockerContainer) Start(ctx context.Context) error {
	if !c.created {
		if err := c.Create(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	life, end := context.WithCancel(context.Background())
	c.detach = end
	stream, err := c.attach(ctx)
	if err != nil {
		return err
	}
	context.AfterFunc(life, stream.Close)
	c.following.Go(func() { _, _ = stdcopy.StdCopy(c.output, c.output, stream.Reader) })
	if _, err := c.api.ContainerStart(ctx, c.name, client.ContainerStartOptions{}); err != nil {
		return err
	}
	c.started = true
	c.following.Go(func() { c.await(life) })
	if c.callback == nil {
		return nil
	}
	return c.findPeer(ctx)
}

// attach retries, which is safe since nothing has run. Podman mounts the container here,
// and that sometimes fails just after files were copied in.
func (c *dockerContainer) attach(ctx context.Context) (client.ContainerAttachResult, error) {
	retry := backoff.New(100*time.Millisecond, time.Second)
	for attempt := 1; ; attempt++ {
		stream, err := c.api.ContainerAttach(ctx, c.name, client.ContainerAttachOptions{
			Stream: true, Stdout: true, Stderr: true,
		})
		if err == nil || attempt == 3 || len(c.config.Secrets)+len(c.config.Source) == 0 || !retry.Wait(ctx) {
			return stream, err
		}
	}
}

// findPeer finds no address for a container that has already ended, which Done then shows.
func (c *dockerContainer) findPeer(ctx context.Context) error {
	found, err := c.api.ContainerInspect(ctx, c.name, client.ContainerInspectOptions{})
	if err != nil || found.Container.NetworkSettings == nil {
		return err
	}
	for _, endpoint := range found.Container.NetworkSettings.Networks {
		c.callback.peer = endpoint.IPAddress
	}
	return nil
}

func (c *dockerContainer) await(life context.Context) {
	defer close(c.done)
	waiting := c.api.ContainerWait(life, c.name, client.ContainerWaitOptions{
		Condition: containerapi.WaitConditionNotRunning,
	})
	select {
	case result := <-waiting.Result:
		found, err := c.api.ContainerInspect(life, c.name, client.ContainerInspectOptions{})
		c.outcome = c.config.Outcome(int(result.StatusCode),
			err == nil && found.Container.State != nil && found.Container.State.OOMKilled)
	case err := <-waiting.Error:
		c.outcome = "lost by the engine: " + err.Error()
	}
}

// proxyDelay is how long the engine's port proxy may take to find that nothing listens behind it.
const proxyDelay = 50 * time.Millisecond

// Dial at first checks that a connection stays open, since the engine's proxy accepts before the program listens.
func (c *dockerContainer) Dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.published.Address())
	if err != nil || c.listening.Load() {
		return conn, err
	}
	_ = conn.SetReadDeadline(time.Now().Add(proxyDelay))
	_, err = conn.Read(make([]byte, 1))
	_ = conn.Close()
	// A server of HTTP/1.1 stays silent, and one of HTTP/2 speaks first.
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, errors.New("nothing listens in the container")
	}
	c.listening.Store(true)
	return c.Dial(ctx)
}

func (c *dockerContainer) Callback() net.Listener    { return c.callback }
func (c *dockerContainer) Done() <-chan struct{}     { return c.done }
func (c *dockerContainer) EndsWithin() time.Duration { return 5 * time.Second }
func (c *dockerContainer) Outcome() string           { return c.outcome }

// MemoryUsed is not known: asking the engine takes up to a second for each container.
func (c *dockerContainer) MemoryUsed() int64 { return 0 }

func (c *dockerContainer) Stop(grace time.Duration) error {
	if c.started && grace > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
		defer cancel()
		_, _ = c.api.ContainerStop(ctx, c.name, client.ContainerStopOptions{Timeout: new(int(math.Ceil(grace.Seconds())))})
	}
	err := remove(c.api, c.name)
	c.detach()
	c.following.Wait()
	if c.callback != nil {
		_ = c.callback.Close()
	}
	if c.published != nil {
		c.published.Release()
	}
	return err
}
