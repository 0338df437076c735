// Package envoy finds, configures and supervises the Envoy binary.
package envoy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"

	"tappet/envoy/internal/binary"
	"tappet/envoy/internal/bootstrap"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/internal/util/child"
)

// ErrMissing is Find's error when there is no Envoy and it may not fetch one.
var ErrMissing = binary.ErrMissing

// Find returns the Envoy named by TAPPET_ENVOY, or on the PATH, or in the user's cache, if it is new enough.
// Failing those it calls Fetch, unless notes is nil.
func Find(ctx context.Context, notes io.Writer) (string, error) { return binary.Find(ctx, notes) }

// Fetch puts the pinned Envoy in the user's cache, says on notes what it downloads, and returns the path.
func Fetch(ctx context.Context, notes io.Writer) (string, error) { return binary.Fetch(ctx, notes) }

// Node is what an Envoy tells the control plane about itself, as its xDS node metadata.
type Node = node.Proxy

// Role says what a Node is for.
type Role = spec.Role

// A gateway takes calls from callers. A controller carries them from gateways to the workers of one zone.
const (
	RoleGateway    = spec.RoleGateway
	RoleController = spec.RoleController
)

// Stock describes an Envoy that somebody else runs.
type Stock = bootstrap.Stock

// StockBootstrap returns its bootstrap, as JSON.
func StockBootstrap(stock Stock) ([]byte, error) { return bootstrap.ForStock(stock) }

// Options describe one Envoy.
type Options struct {
	Binary string
	// Dir is an empty folder that only this user can read.
	Dir   string
	Proxy Node
	// MaxHeap bounds Envoy's memory, and so the requests that it buffers.
	MaxHeap int64
	// Threads is how many serve calls. Zero means one for each CPU.
	Threads int
	// FilesDir is where the relative paths of platforms' credentials start.
	FilesDir string
	// Output takes the access log, if that is "-". If it is nil, that log is dropped.
	Output io.Writer
	// Log defaults to slog.Default().
	Log *slog.Logger
}

// Proxy is a supervised Envoy. It is safe for concurrent use.
type Proxy struct {
	options Options
	admin   admin
	// process is the Envoy that Run started last.
	process  atomic.Pointer[child.Process]
	shedding shedding
}

// New prepares an Envoy that knows no control plane yet.
func New(options Options) (*Proxy, error) {
	options.Log = cmp.Or(options.Log, slog.Default())
	p := &Proxy{options: options, admin: newAdmin(options.Dir)}
	if err := bootstrap.Write(options.Dir, options.Proxy, options.MaxHeap); err != nil {
		return nil, fmt.Errorf("write Envoy's bootstrap: %w", err)
	}
	return p, p.SetControlPlanes(nil)
}

// SetControlPlanes says where to get configuration, at any time.
func (p *Proxy) SetControlPlanes(addresses []netip.AddrPort) error {
	return bootstrap.WriteControlPlanes(p.options.Dir, addresses)
}

// SetCredentials takes PEM. With Proxy.TLS it must be called before Run, and again to rotate.
func (p *Proxy) SetCredentials(cert, key, ca []byte) error {
	if err := bootstrap.WriteTrust(p.options.Dir, ca); err != nil {
		return err
	}
	return bootstrap.WriteCertificate(p.options.Dir, node.IdentitySecret, cert, key)
}

// SetServingCertificate is the same for the one that callers see, with Proxy.HTTPS.
func (p *Proxy) SetServingCertificate(cert, key []byte) error {
	return bootstrap.WriteCertificate(p.options.Dir, node.ServingSecret, cert, key)
}

// Run keeps Envoy running until ctx ends, and then stops it at once: call Drain first.
// It returns an error if Envoy cannot start at all.
func (p *Proxy) Run(ctx context.Context) error {
	var restarts child.Restarts
	for first := true; ; first = false {
		began := time.Now()
		process, err := p.start()
		if err != nil {
			return err
		}
		p.process.Store(process)
		select {
		case <-ctx.Done():
			process.Stop(2 * time.Second)
			return nil
		case <-process.Done():
		}
		// Envoy exits with 1 when it rejects its flags or its bootstrap, which a restart would not mend.
		if first && time.Since(began) < 5*time.Second && process.ExitCode() == 1 {
			return fmt.Errorf("%s did not start: %s", p.options.Binary, process.Outcome())
		}
		p.options.Log.Error("Envoy ended, and will be restarted", "outcome", process.Outcome())
		if !restarts.Wait(ctx) {
			return nil
		}
	}
}

// running returns Envoy's process, or nil if there is none now.
func (p *Proxy) running() *child.Process {
	process := p.process.Load()
	if process == nil {
		return nil
	}
	select {
	case <-process.Done():
		return nil
	default:
		return process
	}
}

func (p *Proxy) start() (*child.Process, error) {
	cmd := exec.Command(p.options.Binary, "--config-path", bootstrap.File, "--disable-hot-restart",
		"--log-level", cmp.Or(os.Getenv("TAPPET_ENVOY_LOG"), "error"), "--log-format", "%l %n: %v",
		"--drain-strategy", "immediate", "--drain-time-s", "0", "--file-flush-interval-msec", "250")
	if p.options.Threads > 0 {
		cmd.Args = append(cmd.Args, "--concurrency", strconv.Itoa(p.options.Threads))
	}
	cmd.Dir = p.options.Dir
	cmd.Env = append(os.Environ(), "TAPPET_DIR="+p.options.FilesDir)
	cmd.Stdout = p.options.Output
	cmd.Stderr = child.Lines(func(line string) { p.options.Log.Warn("Envoy says", "text", line) })
	process, err := child.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("start Envoy: %w", err)
	}
	return process, nil
}
