// Package up is the "up" command: a whole project on this machine, reloaded on save.
//
// The control plane runs in this process. Each proxy and invoker is a child that runs the same command as in
// production.
package up

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"tappet/discovery"
	"tappet/discovery/consul"
	"tappet/envoy"
	"tappet/internal/cli/command"
	"tappet/internal/cli/version"
	"tappet/internal/code/blobs"
	"tappet/internal/code/pack"
	"tappet/internal/control"
	"tappet/internal/daemon"
	"tappet/internal/daemon/controlplane"
	"tappet/internal/daemon/proxy"
	"tappet/internal/daemon/up/watch"
	"tappet/internal/pki/seal"
	"tappet/internal/project"
	"tappet/internal/protocol/wire"
	"tappet/internal/store"
	"tappet/internal/util/ports"
)

type flags struct {
	listen, zone, consul string
	insecure             bool
	admin                controlplane.AdminFlags
	edge                 proxy.EdgeFlags
	log                  command.LogFlags
}

// Command returns the command.
func Command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use: "up [DIR]", Short: "Run a whole project on this machine, and apply each save", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return run(cmd, &f, append(args, ".")[0]) },
	}
	cmd.Flags().StringVar(&f.listen, "listen", proxy.GatewayAddress, "where the gateway takes calls")
	cmd.Flags().StringVar(&f.zone, "zone", "", "the gateway's zone")
	cmd.Flags().StringVar(&f.consul, "consul", "", "run the project through the Consul agent at this address")
	cmd.Flags().BoolVar(&f.insecure, "insecure", false, "serve the admin API beyond loopback, in the clear")
	f.admin.Add(cmd)
	f.edge.Add(cmd)
	f.log.Add(cmd)
	return cmd
}

func run(cmd *cobra.Command, f *flags, path string) (err error) {
	shutdown := command.OnSignals()
	s := &system{path: path, out: cmd.OutOrStdout(), errors: cmd.ErrOrStderr()}
	if s.log, err = f.log.Logger(s.errors); err != nil {
		return err
	}
	if err := f.edge.Check(); err != nil {
		return err
	}
	listen, err := daemon.ParseListen("--listen", f.listen)
	if err != nil {
		return err
	}
	watcher := watch.New(func() []string { return project.Inputs(path) })
	defer watcher.Close()
	if f.consul == "" {
		s.static = &discovery.Static{}
	}
	first := s.load()
	if first == nil {
		return command.ErrReported
	}
	api, err := f.admin.Bind(nil, f.insecure)
	if err != nil {
		return err
	}
	defer api.Listener.Close()
	listen, release, err := daemon.Claim("--listen", listen)
	if err != nil {
		return err
	}
	defer release()
	binary, err := envoy.Find(shutdown.Asked, s.errors)
	if err != nil {
		return err
	}
	links, err := ports.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	defer links.Close()
	if s.children, err = newChildren(f, first.Dir, binary, links.Addr().String(), s.out, s.errors, s.log); err != nil {
		return err
	}
	defer os.RemoveAll(s.children.stateDir)

	registry := daemon.NewRegistry()
	if err := s.makePlane(f, links.Addr().String(), registry); err != nil {
		return err
	}
	handler := api.Handler(s, prometheus.Gatherers{registry, prometheus.GathererFunc(s.children.gather)})

	// running ends when the user asks to stop, or when the control plane has failed.
	running, fail := context.WithCancel(shutdown.Asked)
	defer fail()
	// The control plane outlives the children, which need it to leave in good order.
	serving, stopServing := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() {
		served <- api.Serve(serving, s.Plane, links, handler, s.log)
		fail()
	}()
	defer func() {
		s.children.stopAll(shutdown.Forced)
		stopServing()
		err = errors.Join(err, <-served)
	}()

	go shutdown.OnHangUp(serving, s.log, s.children.hangUpGateway)
	if err := s.pack(running, first); err != nil {
		return err
	}
	if err := s.children.startGateway(listen, f.zone, f.edge.Args()); err != nil {
		return err
	}
	if err := s.start(running, first); err != nil {
		if running.Err() != nil {
			return nil
		}
		return err
	}
	scheme := "http"
	if f.edge.Cert != "" {
		scheme = "https"
	}
	command.Ready(cmd, "calls at %s://%s%sNAME, admin at %s", scheme, listen, wire.FunctionPrefix, api.URL)
	s.followEdits(running, watcher)
	fmt.Fprintln(s.out, "stopping when the running calls have finished; Ctrl-C again stops at once")
	return nil
}

func (s *system) makePlane(f *flags, address string, metrics prometheus.Registerer) error {
	options := control.Options{Supervised: true, Address: address, Log: s.log, Metrics: metrics}
	options.Profile.Label = "control"
	s.code = blobs.NewStore(s.children.stateDir)
	s.packer = pack.Packer{Output: s.errors, Send: s.storeCode, Incremental: true}
	options.Code = s.code
	options.StateDir = s.children.stateDir
	options.SecretsKey = seal.KeyFile{Path: filepath.Join(options.StateDir, "secrets.key"), MayCreate: f.consul == ""}
	options.TappetVersion = version.Current().Version
	if f.consul == "" {
		options.Store = store.NewMemory()
		options.Source = s.static
	} else {
		client, err := consul.New(consul.Options{Address: f.consul, Log: s.log})
		if err != nil {
			return err
		}
		controlplane.UseConsul(&options, client)
	}
	s.Plane = control.New(options)
	return nil
}
