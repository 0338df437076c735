package controlplane

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"tappet/internal/control/api"
	"tappet/internal/control/dashboard"
	"tappet/internal/daemon"
	"tappet/internal/protocol/admin"
)

// AdminFlags say where the admin API is, and who may use it.
type AdminFlags struct{ address, tokenFile string }

// Add adds the flags to a command.
func (f *AdminFlags) Add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "admin", admin.DefaultAddress,
		"where to serve the dashboard, the admin API and /metrics")
	cmd.Flags().StringVar(&f.tokenFile, "token-file",
		"", "a file with the token that the admin API asks for (default: "+admin.TokenVariable+")")
}

// Admin is the admin API's listener.
type Admin struct {
	Listener net.Listener
	Guard    api.Guard
	URL      string
}

// Served is a control plane, as the API and the dashboard see it.
type Served interface {
	api.Plane
	dashboard.Plane
}

// Routes lists all that is at the admin address and needs a token.
func Routes(plane Served, metrics prometheus.Gatherer) []api.Route {
	return append(api.Routes(plane, metrics), dashboard.Routes(plane)...)
}

// Handler serves all that is at the admin address.
func (a *Admin) Handler(plane Served, metrics prometheus.Gatherer) http.Handler {
	return dashboard.Around(api.Handler(plane, a.Guard, Routes(plane, metrics)))
}

// Bind listens. Beyond loopback it speaks TLS, and needs both that and a token unless insecure is set.
func (f *AdminFlags) Bind(security *tls.Config, insecure bool) (*Admin, error) {
	address, err := daemon.ParseListen("--admin", f.address)
	if err != nil {
		return nil, err
	}
	token, err := admin.ReadToken(f.tokenFile)
	if err != nil {
		return nil, err
	}
	loopback := address.Addr().IsLoopback()
	if !loopback && !insecure && (token == "" || security == nil) {
		return nil, fmt.Errorf(
			"--admin %s is beyond loopback, and whoever reaches it can run commands on every worker: it needs a token and certificates, or --insecure",
			f.address,
		)
	}
	listener, bound, err := daemon.Listen("--admin", address)
	if err != nil {
		return nil, err
	}
	server := &Admin{listener, api.Guard{Token: token, Loopback: loopback}, "http://" + bound.String()}
	if !loopback && security != nil {
		server.Listener, server.URL = tls.NewListener(listener, security), "https://"+bound.String()
	}
	return server, nil
}
