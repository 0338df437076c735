package containers

import (
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/grpcbed"
	"tappet/internal/testbed/imagebed"
)

func TestGRPCImage(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *site) {
		server := containerbed.GoLayer(t, "internal/testbed/grpcbed/server")
		image := imagebed.Layout(t, imagebed.Image(t, v1.Config{Entrypoint: []string{"/app", "0.0.0.0"}}, server))
		s := t.up(project("g: {image: %q, protocol: h2c}\n\ngateway: {routes: {path: /, function: g}}", image))
		grpcbed.RunCases(t.T, grpcbed.Dial(t, s.Address, ""))
	})
}
