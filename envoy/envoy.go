// Package envoy finds, configures and supervises the Envoy binary.
package envoy

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"time"

	"tappet/envoy/internal/binary"
	"tappet/envoy/internal/bootstrap"
	"tappet/internal/protocol/node"
	"tappet/internal/util/child"
)

// ErrMissing is Find's error when there is no Envoy and it may not fetch one.
var ErrMissing = binary.ErrMissing

// Find returns the Envoy named by TAPPET_ENVOY, or on the PATH, or in the user's cache, if it is new enough.
// Failing those it calls Fetch, unless notes is nil.
func Find(ctx context.Context, notes io.Writer) (string, error) { return binary.Find(ctx, notes) }

// Fetch puts the pinned Envoy in the user's cache, says on notes what it downloads, and returns the path.
func Fetch(ctx context.Context, notes io.Writer) (string, error) { return binary.Fetch(ctx, notes) }

// Stock describes an Envoy that somebody else runs.
type Stock = bootstrap.Stock

// StockBootstrap returns its bootstrap, as JSON.
func StockBootstrap(stock Stock) ([]byte, error) { return bootstrap.ForStock(stock) }

// Options describe one Envoy.
type Options struct {
	Binary string
	// Dir is an empty folder that only this user can read.
	Dir   string
	Proxy node.Proxy
	// MaxHeap bounds Envoy's memory, and so the requests that it buffers.
	MaxHeap int64
	// Threads is how many serve calls. Zero means one for each CPU.
	Threads int
	// FilesDir is where the relative paths of platforms' credentials start.
	FilesDir string
	// Output takes the access log, if that is "-".
	Output io.Writer
	Log    *slog.Logger
}

// Proxy is a supervised Envoy. It is safe for concurrent use.
type Proxy struct {
	options Options
	admin   admin
}

// New prepares an Envoy that knows no control plane yet.
func New(options Options) (*Proxy, error) {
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
		select {
		case <-ctx.Done():
			process.Stop(2 * time.Second)
			return nil
		case <-process.Done():
		}
		if first && time.Since(began) < 5*time.Second && process.Outcome() == "exit status 1" {
			return fmt.Errorf("%s did not start: %s", p.options.Binary, process.Outcome())
		}
		p.options.Log.Error("Envoy ended, and will be restarted", "outcome", process.Outcome())
		if !restarts.Wait(ctx) {
			return nil
		}
	}
}

func (p *Proxy) start() (*child.Process, error) {
	level := "error"
	if chosen := os.Getenv("TAPPET_ENVOY_LOG"); chosen != "" {
		level = chosen
	}
	cmd := exec.Command(
		p.options.Binary,
		"--config-path",
		bootstrap.File,
		"--disable-hot-restart",
		"--log-level",
		level,
		"--log-format",
		"%l %n: %v",
		"--drain-strategy",
		"immediate",
		"--drain-time-s",
		"0",
		"--file-flush-interval-msec",
		"250",
	)
	if p.options.Threads > 0 {
		cmd.Args = append(cmd.Args, "--concurrency", strconv.Itoa(p.options.Threads))
	}
	cmd.Dir, cmd.Env, cmd.Stdout = p.options.Dir, append(os.Environ(), "TAPPET_DIR="+p.options.FilesDir), p.options.Output
	cmd.Stderr = child.Lines(func(line string) { p.options.Log.Warn("Envoy says", "text", line) })
	process, err := child.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("start Envoy: %w", err)
	}
	return process, nil
}
