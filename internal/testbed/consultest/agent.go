package consultest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 30 * time.Second
)

// Agent is a Consul server in development mode: it keeps nothing on disk, so a restart wipes it.
type Agent struct {
	// Address is host:port, with https:// in front under the TLS option.
	Address    string
	Datacenter string
	// Client has every right.
	Client *api.Client
	// Token and TLS are empty without their options.
	Token string
	TLS   api.TLSConfig

	t                    testing.TB
	binary, version, dir string
	host                 string
	ports                struct{ api, server, lan, wan int }
	peers                []*Agent
	enter                func(*exec.Cmd) *exec.Cmd
	process              *os.Process
	exited               chan struct{}
}

// Start returns once the agent has a leader and knows its peers. The agent is stopped when the test ends.
func Start(t testing.TB, options ...Option) *Agent {
	t.Helper()
	a := &Agent{Datacenter: "dc1", host: loopback, t: t, binary: Binary(t), dir: t.TempDir()}
	version, err := exec.Command(a.binary, "version").Output()
	a.must(err)
	a.version = string(version)
	for _, option := range options {
		option(a)
	}
	t.Cleanup(a.Kill)
	// Another process can take a port between our finding it free and Consul's binding it.
	for range 3 {
		a.choosePorts()
		if err = a.launch(); err == nil {
			break
		}
	}
	a.must(err)
	return a
}

// Kill ends the agent without warning, if it is running.
func (a *Agent) Kill() {
	if a.process != nil {
		_ = a.process.Kill()
		<-a.exited
		a.process = nil
	}
}

// Pid is the process id of the agent, which must be running.
func (a *Agent) Pid() int { return a.process.Pid }

// leaveLimit is how long an agent may take to stop in good order. Now and then one never does.
const leaveLimit = 30 * time.Second

// Leave asks the agent to stop in good order, and returns when it has ended.
func (a *Agent) Leave() {
	a.must(a.process.Signal(os.Interrupt))
	select {
	case <-a.exited:
		a.process = nil
	case <-time.After(leaveLimit):
		a.t.Logf("Consul has not stopped after %s, and is killed", leaveLimit)
		a.Kill()
	}
}

// Restart kills the agent if need be, and starts an empty one on the same ports.
func (a *Agent) Restart() {
	a.t.Helper()
	a.Kill()
	a.must(a.launch())
}

func (a *Agent) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatalf("Consul in %s: %v", a.Datacenter, err)
	}
}

func (a *Agent) choosePorts() {
	a.t.Helper()
	for _, port := range []*int{&a.ports.api, &a.ports.server, &a.ports.lan, &a.ports.wan} {
		var err error
		*port, err = freePort()
		a.must(err)
	}
	a.Address = net.JoinHostPort(a.host, fmt.Sprint(a.ports.api))
	if a.TLS.CAFile != "" {
		a.Address = "https://" + a.Address
	}
	var err error
	a.Client, err = api.NewClient(&api.Config{Address: a.Address, Scheme: "http", Token: a.Token, TLSConfig: a.TLS})
	a.must(err)
}

func (a *Agent) launch() error {
	config, err := json.Marshal(a.config())
	if err != nil {
		return err
	}
	configPath := filepath.Join(a.dir, "config.json")
	if err := os.WriteFile(configPath, config, 0o600); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(a.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(a.binary, "agent", "-dev", "-config-file", configPath)
	if a.enter != nil {
		cmd = a.enter(cmd)
	}
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = diesWithParent()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The kernel takes the end of the starting thread for the parent's death,
		// and tests that enter namespaces end threads.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return err
	}
	a.process, a.exited = cmd.Process, exited
	if err := a.awaitReady(); err != nil {
		a.Kill()
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func (a *Agent) awaitReady() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		err := a.ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-a.exited:
			return errors.New("the agent exited")
		case <-ctx.Done():
			return fmt.Errorf("the agent is not ready: %w", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (a *Agent) ready(ctx context.Context) error {
	query := (&api.QueryOptions{RequireConsistent: true}).WithContext(ctx)
	nodes, _, err := a.Client.Catalog().Nodes(query)
	if err != nil {
		return err
	}
	// The agent adds its tagged addresses in its first sync. Only after that does it sync services at once.
	if len(nodes) == 0 || len(nodes[0].TaggedAddresses) == 0 {
		return errors.New("it has not registered its node")
	}
	for _, peer := range a.peers {
		if peer.process == nil {
			continue
		}
		if err := a.Client.Agent().Join(net.JoinHostPort(loopback, fmt.Sprint(peer.ports.wan)), true); err != nil {
			return err
		}
		for _, pair := range [][2]*Agent{{a, peer}, {peer, a}} {
			if known, _ := pair[0].Client.Catalog().Datacenters(); !slices.Contains(known, pair[1].Datacenter) {
				return fmt.Errorf("%s does not know of %s", pair[0].Datacenter, pair[1].Datacenter)
			}
		}
	}
	return nil
}
