package proxy

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"tappet/envoy"
	"tappet/internal/cli/command"
	"tappet/internal/daemon"
	"tappet/internal/pki"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// printBootstrap starts and opens nothing. Paths stay as they are given, since Envoy may see other folders than we do.
func printBootstrap(cmd *cobra.Command, f *flags, kind spec.Role, maxHeap int64) error {
	listen, err := daemon.ParseListen("--listen", f.Listen)
	if err != nil {
		return err
	}
	if !listen.Addr().IsLoopback() && f.Certs == "" && !f.Insecure {
		return command.Usagef("--listen %s is beyond loopback: give --certs, or --insecure if the network is trusted",
			f.Listen)
	}
	if len(f.Control) == 0 {
		f.Control = []string{daemon.ControlAddress}
	}
	if err := f.CheckControl(); err != nil {
		return err
	}
	var identity spec.Identity
	if credentials, err := pki.Load(f.Certs); f.Certs != "" && err == nil {
		identity = credentials.Identity()
	}
	host, _ := os.Hostname()
	f.Profile.Label = cmp.Or(f.Profile.Label, identity.Label, host)
	f.Profile.Zone = cmp.Or(f.Profile.Zone, identity.Zone)
	if err := f.Profile.Check(); err != nil {
		return command.Usagef("%w", err)
	}
	proxy := node.Proxy{
		Role:      kind,
		Label:     f.Profile.Label,
		Zone:      f.Profile.Zone,
		Listen:    listen.String(),
		Address:   cmp.Or(f.Advertise, listen.String()),
		TLS:       f.Certs != "",
		Linux:     true,
		Stock:     true,
		Listeners: wire.Protocol,
	}
	f.edge.describe(&proxy)
	text, err := envoy.StockBootstrap(envoy.Stock{
		Proxy:         proxy,
		MaxHeap:       maxHeap,
		ControlPlanes: f.Control,
		Certs:         f.Certs,
		ServingCert:   f.edge.Cert,
		ServingKey:    f.edge.Key,
	})
	if err == nil {
		_, err = io.WriteString(cmd.OutOrStdout(), string(text)+"\n")
	}
	return err
}
