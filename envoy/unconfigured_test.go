package envoy_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"tappet/envoy"
	"tappet/envoy/internal/bootstrap"
	"tappet/internal/testbed"
)

// A real Envoy that has never reached a control plane has no listener, and so none of its statistics.
func TestUnconfiguredEnvoyDoesNotHoldUpAStop(t *testing.T) {
	dir := t.TempDir()
	proxy, err := envoy.New(envoy.Options{
		Binary:  testbed.Envoy(t),
		Dir:     dir,
		Proxy:   envoy.Node{Role: envoy.RoleController, Label: "c"},
		MaxHeap: 1 << 30,
		Threads: 1,
	})
	testbed.Must(t, err)
	ended := make(chan error, 1)
	go func() { ended <- proxy.Run(t.Context()) }()
	t.Cleanup(func() { testbed.Must(t, <-ended) })
	testbed.Await(t, "Envoy's admin socket", func() bool {
		_, err := os.Stat(filepath.Join(dir, bootstrap.AdminSocket))
		return err == nil || len(ended) > 0
	})

	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	proxy.Drain(ctx)
	if ctx.Err() != nil {
		t.Error("Drain waited for calls that cannot exist")
	}
}
