package testbed

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// NATS is one server with JetStream, or a cluster.
type NATS struct {
	// URL lists every server. Servers is by name.
	URL     string
	Servers map[string]*Role
	jetstream.JetStream
}

// StartNATS returns when JetStream answers. Every write is synced.
func StartNATS(t testing.TB, servers int) *NATS {
	program, n := Build(t, "internal/testbed/nats"), &NATS{Servers: map[string]*Role{}}
	var urls, routes []string
	for range servers {
		urls, routes = append(urls, "nats://"+FreeAddress(t)), append(routes, "nats://"+FreeAddress(t))
	}
	for i := range servers {
		r := &Role{Label: fmt.Sprint("nats-", i), Address: strings.TrimPrefix(urls[i], "nats://"), StateDir: t.TempDir()}
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream: {store_dir: %q, sync_interval: always}\n",
			r.Label, r.Address, r.StateDir)
		if servers > 1 {
			config += fmt.Sprintf(`cluster: {name: queue, listen: %q, routes: ["%s"]}`,
				strings.TrimPrefix(routes[i], "nats://"), strings.Join(routes, `", "`))
		}
		Files{"nats.conf": config}.WriteTo(t, r.StateDir)
		r.command = func() *exec.Cmd { return exec.Command(program, "-c", filepath.Join(r.StateDir, "nats.conf")) }
		r.Process = Start(t, r.command())
		n.Servers[r.Label] = r
	}
	n.URL = strings.Join(urls, ",")
	conn, err := nats.Connect(n.URL, nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1),
		nats.ReconnectWait(100*time.Millisecond))
	Must(t, err)
	t.Cleanup(conn.Close)
	n.JetStream, err = jetstream.New(conn)
	Must(t, err)
	Await(t, "JetStream", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := n.AccountInfo(ctx)
		return err == nil
	})
	return n
}
