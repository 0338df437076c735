package docker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	containerapi "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

const cpuPeriod = 100_000

func (c *dockerContainer) SetCPU(cores float64) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	quota := int64(cores * cpuPeriod)
	_, err := c.api.ContainerUpdate(ctx, c.name, client.ContainerUpdateOptions{
		Resources: &containerapi.Resources{CPUPeriod: cpuPeriod, CPUQuota: quota},
	})
	if err == nil {
		return nil
	}
	if podmanErr := c.updateOnPodman(ctx, quota); podmanErr != nil {
		return errors.Join(err, podmanErr)
	}
	return nil
}

// updateOnPodman uses Podman's own API, since older ones lack this part of Docker's.
func (c *dockerContainer) updateOnPodman(ctx context.Context, quota int64) error {
	body := strings.NewReader(fmt.Sprintf(`{"cpu": {"period": %d, "quota": %d}}`, cpuPeriod, quota))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		"http://podman/v4.3.0/libpod/containers/"+c.name+"/update", body)
	if err != nil {
		return err
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return c.api.Dialer()(ctx) }
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		return errors.New("as Podman, it answered " + response.Status)
	}
	return nil
}
