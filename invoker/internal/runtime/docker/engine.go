// Package docker is the engine that asks Docker or Podman, through the Docker Engine API.
package docker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"tappet/invoker/internal/host/workdir"
	"tappet/invoker/internal/runtime/container"
)

// These labels mark our containers in the engine.
const (
	ownerLabel    = "tappet.invoker"
	functionLabel = "tappet.function"
)

// requestTimeout bounds a request that no call is waiting for.
const requestTimeout = time.Minute

// Options describe where the engine works.
type Options struct {
	// Dir is where images' relative paths start, and WorkRoot holds the folders of running invokers.
	Dir, WorkRoot string
	Log           *slog.Logger
}

type engine struct {
	options Options
	api     *client.Client
	dir     *workdir.Dir
	// inVM is true of Docker Desktop and its like.
	inVM  bool
	count atomic.Int64
}

// New returns the engine at DOCKER_HOST or at a usual socket, or says why there is none.
func New(ctx context.Context, options Options) (container.Engine, error) {
	host, err := findHost()
	if err != nil {
		return nil, err
	}
	e := &engine{options: options}
	if e.api, err = client.New(client.WithHost(host)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	version, err := e.api.ServerVersion(ctx, client.ServerVersionOptions{})
	if err == nil {
		e.inVM = runtime.GOOS != "linux" || strings.Contains(version.Platform.Name, "Desktop")
		e.dir, err = workdir.New(options.WorkRoot, workdir.Record{DockerHost: host})
	}
	if err != nil {
		return nil, errors.Join(err, e.api.Close())
	}
	return e, nil
}

func findHost() (string, error) {
	if host := os.Getenv(client.EnvOverrideHost); host != "" {
		if !strings.HasPrefix(host, "unix://") {
			return "", errors.New("DOCKER_HOST is not a unix:// socket, and containers must run on the invoker's own machine")
		}
		return host, nil
	}
	sockets := []string{"/var/run/docker.sock"}
	if home, err := os.UserHomeDir(); err == nil {
		sockets = append(sockets, filepath.Join(home, ".docker/run/docker.sock"),
			filepath.Join(home, ".docker/desktop/docker.sock"))
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		sockets = append(sockets, filepath.Join(dir, "docker.sock"), filepath.Join(dir, "podman/podman.sock"))
	}
	for _, socket := range append(sockets, "/run/podman/podman.sock") {
		if _, err := os.Stat(socket); err == nil {
			return "unix://" + socket, nil
		}
	}
	return "", errors.New("no Docker or Podman socket was found, and DOCKER_HOST is not set")
}

func (e *engine) Close() error {
	defer e.api.Close()
	return e.dir.Close(removeAll(e.api, e.dir.ID))
}

// CleanUp removes the containers of an invoker.
func CleanUp(dir *workdir.Dir) error {
	if dir.DockerHost == "" {
		return nil
	}
	api, err := client.New(client.WithHost(dir.DockerHost))
	if err != nil {
		return err
	}
	defer api.Close()
	return removeAll(api, dir.ID)
}

func removeAll(api *client.Client, owner string) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	found, err := api.ContainerList(ctx, client.ContainerListOptions{
		All: true, Filters: client.Filters{}.Add("label", ownerLabel+"="+owner),
	})
	for _, item := range found.Items {
		err = errors.Join(err, remove(api, item.ID))
	}
	return err
}

func remove(api *client.Client, name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	// Asked to remove a running container, Podman would give it ten seconds.
	_, _ = api.ContainerKill(ctx, name, client.ContainerKillOptions{Signal: "KILL"})
	_, err := api.ContainerRemove(ctx, name, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("remove the container %s: %w", name, err)
	}
	return nil
}
