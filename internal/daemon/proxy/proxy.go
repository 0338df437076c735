// Package proxy is the "proxy" command: a gateway or a controller, which is an Envoy and its supervisor.
package proxy

import (
	"net/netip"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"tappet/envoy"
	"tappet/internal/cli/command"
	"tappet/internal/daemon"
	"tappet/internal/pki"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// Where gateways and controllers listen unless a flag says otherwise.
const (
	GatewayAddress    = "127.0.0.1:8080"
	controllerAddress = "127.0.0.1:7080"
)

type flags struct {
	daemon.MemberFlags
	role, memory, dir, metrics string
	threads                    int
	bootstrap                  bool
	edge                       EdgeFlags
	queue                      queueFlags
}

// Command returns the command.
func Command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "proxy",
		Short: "Run a gateway, which takes calls, or a controller, which carries them within a zone",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return run(cmd, &f) },
	}
	f.Add(cmd, "",
		"where it takes calls (default: "+GatewayAddress+" for a gateway, "+controllerAddress+" for a controller)")
	cmd.Flags().StringVar(&f.role, "role", "", "gateway or controller (default: the certificate's, or gateway)")
	cmd.Flags().StringVar(&f.memory, "memory", "2GiB", "Envoy's memory, which bounds the requests that it buffers")
	cmd.Flags().IntVar(&f.threads, "threads", 0, "Envoy's worker threads (default: one for each CPU)")
	cmd.Flags().StringVar(&f.dir, "dir", ".", "where the relative paths of direct workers' credentials start")
	cmd.Flags().StringVar(&f.metrics, "metrics", "",
		"where to serve the supervisor's own /metrics, /healthz and /readyz (default: nowhere)")
	cmd.Flags().BoolVar(&f.bootstrap, "print-bootstrap",
		false, "run nothing, and print the bootstrap for an Envoy of your own")
	f.edge.Add(cmd)
	f.queue.add(cmd)
	return cmd
}

func (f *flags) kind() (spec.Role, error) {
	kind := spec.Role(f.role)
	if kind == "" {
		kind = spec.RoleGateway
		credentials, err := pki.Load(f.Certs)
		if f.Certs != "" && err == nil && credentials.Identity().Role == spec.RoleController {
			kind = spec.RoleController
		}
	}
	if kind != spec.RoleGateway && kind != spec.RoleController {
		return "", command.Usagef("--role is gateway or controller, not %q", f.role)
	}
	if f.Listen == "" {
		f.Listen = map[spec.Role]string{spec.RoleGateway: GatewayAddress, spec.RoleController: controllerAddress}[kind]
	}
	return kind, nil
}

func run(cmd *cobra.Command, f *flags) error {
	// The certificate says which kind of proxy this is.
	if err := f.Enrol(cmd.Context(), spec.RoleGateway, spec.RoleController); err != nil {
		return err
	}
	kind, err := f.kind()
	if err != nil {
		return err
	}
	const leastMemory = 128 << 20
	maxHeap, err := spec.ParseSize(f.memory)
	if err != nil || maxHeap < leastMemory {
		return command.Usagef("--memory takes a size of at least 128MiB, not %q", f.memory)
	}
	if kind == spec.RoleController {
		if f.edge.Cert+f.edge.AccessLog != "" || f.edge.proxyProtocol {
			return command.Usagef("--tls-cert, --access-log and --proxy-protocol are for a gateway")
		}
		f.edge.Collector = ""
	}
	if err := f.edge.Check(); err != nil {
		return err
	}
	if f.bootstrap {
		return printBootstrap(cmd, f, kind, maxHeap)
	}
	return supervise(cmd, f, kind, maxHeap)
}

func supervise(cmd *cobra.Command, f *flags, kind spec.Role, maxHeap int64) error {
	shutdown := command.OnSignals()
	if err := f.edge.prepareLog(); err != nil {
		return err
	}
	queueOptions, err := f.queue.options()
	if err != nil {
		return err
	}
	member, err := f.Resolve(cmd, kind)
	if err != nil {
		return err
	}
	listen, err := member.Permit("--listen", f.Listen)
	if err != nil {
		return err
	}
	listen, release, err := daemon.Claim("--listen", listen)
	if err != nil {
		return err
	}
	defer release()
	address, err := member.Advertised(listen)
	if err != nil && kind == spec.RoleGateway && f.Advertise == "" {
		// No other role dials a gateway.
		address, err = listen.String(), nil
	}
	if err != nil {
		return err
	}
	registry := daemon.NewRegistry()
	stopMetrics, err := member.ServeMetrics(f.metrics, registry)
	if err != nil {
		return err
	}
	defer stopMetrics()
	options := envoy.Options{
		MaxHeap: maxHeap,
		Threads: f.threads,
		Output:  cmd.OutOrStdout(),
		Log:     member.Log,
		Proxy: node.Proxy{
			Role: kind, Label: member.Profile.Label, Zone: member.Profile.Zone, Listen: listen.String(), Address: address,
			TLS: member.Credentials != nil, Linux: runtime.GOOS == "linux", Roots: systemRoots(),
			Protocol: wire.Protocol,
		},
	}
	f.edge.describe(&options.Proxy)
	if options.FilesDir, err = filepath.Abs(f.dir); err != nil {
		return err
	}
	if options.Binary, err = envoy.Find(shutdown.Asked, nil); err != nil {
		return err
	}
	if options.Dir, err = privateDir(member.StateDir, listen); err != nil {
		return err
	}
	defer os.RemoveAll(options.Dir)
	s := &supervisor{
		Member:       member,
		address:      address,
		drainTimeout: f.DrainTimeout,
		healthDelay:  f.edge.healthDelay,
		serving:      servingPair{certFile: f.edge.Cert, keyFile: f.edge.Key},
		accessLog:    newAccessLog(f.edge.AccessLog, options.Dir),
	}
	if s.envoy, err = envoy.New(options); err != nil {
		return err
	}
	stop, err := s.startHelpers(options, queueOptions, registry)
	if err != nil {
		return err
	}
	defer stop()
	return s.run(shutdown, func() { member.Announce(cmd, "%s %q takes calls at %s", kind, member.Profile.Label, address) })
}

// privateDir is named for the port, which only one proxy can have, so that a restart clears what a crash left.
func privateDir(stateDir string, listen netip.AddrPort) (string, error) {
	dir := stateDir + "/envoy-" + listen.String()
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o700)
}

func systemRoots() string {
	for _, path := range append([]string{os.Getenv("SSL_CERT_FILE")}, node.UsualRoots...) {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
