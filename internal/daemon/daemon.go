// Package daemon holds what the control plane, proxies and invokers share as processes:
// their flags, addresses and trust.
package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"tappet/discovery"
	"tappet/discovery/consul"
	"tappet/internal/cli/command"
	"tappet/internal/pki"
	"tappet/internal/spec"
)

// Flags are those that every role has.
type Flags struct {
	Profile   spec.Profile
	Listen    string
	Advertise string
	Consul    consul.Options
	Certs     string
	Insecure  bool
	StateDir  string
	Log       command.LogFlags
}

// Add adds the flags to a command.
func (f *Flags) Add(cmd *cobra.Command, listenDefault, listenUse string) {
	flags := cmd.Flags()
	flags.StringVar(&f.Profile.Label, "label", "", "its name (default: the certificate's, or the host name)")
	flags.StringVar(&f.Profile.Zone, "zone", "", "its zone (default: the certificate's, or none)")
	flags.StringVar(&f.Listen, "listen", listenDefault, listenUse)
	flags.StringVar(&f.Advertise, "advertise", "",
		"the IP or IP:PORT at which others reach --listen, if that does not say")
	flags.StringVar(&f.Consul.Address, "consul", "", "the Consul agent's address (default: CONSUL_HTTP_ADDR)")
	flags.StringSliceVar(&f.Consul.Datacenters, "datacenters",
		nil, `the Consul datacenters to search, or "*" (default: the agent's own)`)
	flags.StringVar(&f.Certs, "certs", "", `the folder that "tappet certs issue" made for it`)
	flags.BoolVar(&f.Insecure, "insecure", false, "listen beyond loopback without certificates")
	flags.StringVar(&f.StateDir, "state-dir", "",
		"where it keeps what it must know after a restart (default: below ~/.local/state/tappet)")
	f.Log.Add(cmd)
}

// Self is a process that has read its flags.
type Self struct {
	Role    spec.Role
	Profile spec.Profile
	Log     *slog.Logger
	// Credentials is nil when links are not secured.
	Credentials *pki.Credentials
	StateDir    string
	// These are nil without Consul. Only a control plane uses the client itself, as its source and its store.
	Registrar discovery.Registrar
	Peers     discovery.Peers
	Consul    *consul.Client

	flags *Flags
}

// Resolve checks the flags against each other and against the certificate.
// Consul's own variable counts only if envConsul is set.
func (f *Flags) Resolve(cmd *cobra.Command, role spec.Role, envConsul bool) (*Self, error) {
	log, err := f.Log.Logger(cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	self := &Self{Role: role, Profile: f.Profile, flags: f}
	if f.Certs != "" {
		if err := self.loadCredentials(cmd); err != nil {
			return nil, err
		}
	}
	if self.Profile.Label == "" {
		self.Profile.Label, _ = os.Hostname()
	}
	if err := self.Profile.Check(); err != nil {
		return nil, command.Usagef("%w", err)
	}
	self.Log = log.With(string(role), self.Profile.Label)
	if f.Consul.Address != "" || envConsul && os.Getenv("CONSUL_HTTP_ADDR") != "" {
		f.Consul.Log = self.Log
		if self.Consul, err = consul.New(f.Consul); err != nil {
			return nil, err
		}
	}
	self.StateDir = cmp.Or(f.StateDir, defaultStateDir(role, self.Profile.Label))
	if err := os.MkdirAll(self.StateDir, 0o700); err != nil {
		return nil, fmt.Errorf("make the state folder: %w (choose another with --state-dir)", err)
	}
	if self.StateDir, err = filepath.Abs(self.StateDir); err != nil {
		return nil, err
	}
	if self.Consul != nil {
		self.Registrar = self.Consul
		self.Peers = rememberedPeers{self.Consul, filepath.Join(self.StateDir, "control-planes.json"), self.Log}
	}
	return self, nil
}

// loadCredentials takes from the certificate whatever the flags leave out.
func (s *Self) loadCredentials(cmd *cobra.Command) (err error) {
	if s.Credentials, err = pki.Load(s.flags.Certs); err != nil {
		return err
	}
	identity, p := s.Credentials.Identity(), &s.Profile
	p.Label = cmp.Or(p.Label, identity.Label)
	if !cmd.Flags().Changed("zone") {
		p.Zone = identity.Zone
	}
	if !cmd.Flags().Changed("sets") {
		p.Sets = identity.Sets
	}
	return identity.Vouches(p.Identity(s.Role))
}

func defaultStateDir(role spec.Role, label string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		home = "."
	}
	base := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state"))
	return filepath.Join(base, "tappet", string(role)+"-"+url.PathEscape(label))
}

// RotateCredentials follows the certificate's files until ctx ends.
func (s *Self) RotateCredentials(ctx context.Context, changed func()) {
	if s.Credentials != nil {
		s.Credentials.Watch(ctx, s.Log, changed)
	}
}
