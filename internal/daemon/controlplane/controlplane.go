// Package controlplane is the "control" command.
package controlplane

import (
	"context"
	"crypto/tls"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"tappet/discovery/consul"
	"tappet/internal/cli/command"
	"tappet/internal/cli/version"
	"tappet/internal/code/blobs"
	"tappet/internal/control"
	"tappet/internal/control/lastgood"
	"tappet/internal/daemon"
	"tappet/internal/pki"
	"tappet/internal/pki/seal"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
)

type flags struct {
	daemon.Flags
	admin          AdminFlags
	secretsKey     string
	memberLifetime command.Lifetime
}

// Command returns the command.
func Command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use: "control", Short: "Run a control plane, which configures proxies and invokers", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd, &f) },
	}
	f.Add(cmd, daemon.ControlAddress, "where proxies, invokers and other control planes connect")
	f.admin.Add(cmd)
	cmd.Flags().StringVar(&f.Consul.Home, "home-datacenter",
		"", "the Consul datacenter that stores the policy (default: the agent's own)")
	cmd.Flags().StringVar(&f.secretsKey, "secrets-key", "",
		`the file from "tappet secret keygen" (default: without Consul, one that it makes in its state folder)`)
	f.memberLifetime = command.Lifetime(pki.DefaultMemberLifetime)
	cmd.Flags().Var(&f.memberLifetime, "member-lifetime", "how long the certificate of a member that joins by token lasts")
	return cmd
}

func run(cmd *cobra.Command, f *flags) error {
	shutdown := command.OnSignals()
	if len(f.Consul.Datacenters) > 0 && f.Consul.Home == "" &&
		(len(f.Consul.Datacenters) > 1 || f.Consul.Datacenters[0] == "*") {
		return command.Usagef("with several datacenters, name the one that stores the policy with --home-datacenter")
	}
	self, err := f.Resolve(cmd, spec.RoleControl, true)
	if err != nil {
		return err
	}
	listener, bound, err := self.Bind("--listen", f.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	var security *tls.Config
	if self.Credentials != nil {
		security = self.Credentials.ServerTLS()
	}
	api, err := f.admin.Bind(security, f.Insecure)
	if err != nil {
		return err
	}
	defer api.Listener.Close()
	registry := daemon.NewRegistry()
	options := control.Options{Credentials: self.Credentials, Log: self.Log, Metrics: registry}
	options.Profile = self.Profile
	options.Code = blobs.NewStore(self.StateDir)
	options.StateDir = self.StateDir
	options.MemberLifetime = time.Duration(f.memberLifetime)
	if options.SecretsKey, err = f.keyFile(self); err != nil {
		return err
	}
	options.TappetVersion = version.Current().Version
	if options.Address, err = self.Advertised(bound); err != nil {
		return err
	}
	if err := connect(self, &options); err != nil {
		return err
	}
	plane := control.New(options)

	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, stop := context.WithCancel(shutdown.Asked)
	defer stop()
	tasks.Go(func() { shutdown.OnHangUp(ctx, self.Log, nil) })
	tasks.Go(func() { self.RotateCredentials(ctx, func() {}) })
	if self.Registrar != nil {
		tasks.Go(func() { self.Registrar.Register(ctx, spec.RoleControl, self.Profile, options.Address) })
	}
	tasks.Go(func() {
		if _, err := plane.Await(ctx, func(s admin.Status) bool { return s.Ready }); err == nil {
			command.Ready(cmd, "control plane %q serves roles at %s, and the admin API at %s",
				self.Profile.Label, options.Address, api.URL)
		}
	})
	return api.Serve(ctx, plane, listener, api.Handler(plane, registry), self.Log)
}

// keyFile has no default with Consul, where several control planes must share the key.
func (f *flags) keyFile(self *daemon.Self) (file seal.KeyFile, err error) {
	switch {
	case f.secretsKey != "":
		file.Path = f.secretsKey
		_, err = file.Load()
	case self.Consul == nil:
		file = seal.KeyFile{Path: filepath.Join(self.StateDir, "secrets.key"), MayCreate: true}
	}
	return file, err
}

// connect gives the control plane its store and its source: Consul, or else its own folder and whoever joins.
func connect(self *daemon.Self, options *control.Options) (err error) {
	if options.LastGood, err = lastgood.Open(filepath.Join(self.StateDir, "last-good.json")); err != nil {
		return err
	}
	if self.Consul == nil {
		options.Store, err = store.OpenDir(filepath.Join(self.StateDir, "store"))
		return err
	}
	UseConsul(options, self.Consul)
	options.Peers = self.Peers
	return nil
}

// UseConsul makes Consul a control plane's store and source, starting from its last good state if it has one.
func UseConsul(options *control.Options, client *consul.Client) {
	var last lastgood.State
	if options.LastGood != nil {
		last = options.LastGood.AtStart
	}
	options.Store = client.Store(last.Stored)
	options.Source = client.Topology(last.Topology)
	options.SourceKnowsHealth = true
	options.Service = client.Service
}
