package invoker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"tappet/invoker/internal/code"
	"tappet/invoker/internal/host/workdir"
	"tappet/invoker/internal/image/layers"
	"tappet/invoker/internal/runtime/container"
	"tappet/invoker/internal/runtime/docker"
	"tappet/invoker/internal/runtime/oci"
)

// These are the values of ContainerOptions.Runtime.
const (
	RuntimeRunc   = "runc"
	RuntimeDocker = "docker"
)

// ContainerOptions say how images are run. A worker with no image among its functions uses none of them.
type ContainerOptions struct {
	// Runtime is RuntimeRunc or RuntimeDocker. If it is empty, the first of them that works is used.
	Runtime string
	// CacheDir holds images and containers, and may be shared between invokers. By default it is in the user's cache.
	CacheDir string
	// CacheSize bounds the images and the code in it, in bytes. The default is 10 GiB.
	CacheSize int64
	// Prepared is how many functions have a container created ahead of their next cold start.
	Prepared int
	// LazyPull leaves a function's first pull to its first call.
	LazyPull bool
	// Subnet is each container's own IPv4 network under runc, of at most 25 bits. It hides real hosts in that range.
	// By default it is a reserved range to which the machine has no route.
	Subnet netip.Prefix
}

// cacheFormat names the cache's folder, so that another layout can stand beside this one.
const cacheFormat = "v1"

// folders returns where images are kept, and where each invoker has a folder for its containers.
func (o ContainerOptions) folders() (cache, workRoot string, err error) {
	cache = o.CacheDir
	if cache == "" {
		if cache, err = os.UserCacheDir(); err != nil {
			return "", "", fmt.Errorf("no place for images: %w; give one with --image-cache", err)
		}
		cache = filepath.Join(cache, "tappet", "images")
	}
	cache, err = filepath.Abs(filepath.Join(cache, cacheFormat))
	return cache, filepath.Join(cache, "running"), err
}

func (o ContainerOptions) cacheSize() int64 { return cmp.Or(o.CacheSize, 10<<30) }

// newCodeStore keeps code beside the layers of images, under the same limit.
func (inv *Invoker) newCodeStore(options Options, deploys *DeployOptions) *code.Store {
	return code.New(code.Options{
		Cache: func() (layers.Cache, error) {
			cache, _, err := options.Containers.folders()
			return layers.In(cache, options.Containers.cacheSize()), err
		},
		Fetch: deploys.Fetch, Wanted: inv.wantedCode, Log: options.Log,
	})
}

func (inv *Invoker) newContainers(options Options) *container.Runtime {
	inv.sweeping.Go(func() { sweep(options) })
	return container.New(container.Options{
		Engine: func(ctx context.Context) (container.Engine, error) { return findEngine(ctx, options) },
		Worker: func() (map[string]string, int64) { return inv.environment(), inv.view.Load().profile.Memory },
		Dir:    options.Dir, Output: inv.output, Vault: inv.vault, Code: inv.code, Pulled: inv.pulled, Log: options.Log,
		Prepared: options.Containers.Prepared, LazyPull: options.Containers.LazyPull,
	})
}

// sweep removes the containers of invokers that were killed. Where there were none, it only reads a folder.
func sweep(options Options) {
	_, workRoot, err := options.Containers.folders()
	if err != nil {
		return
	}
	if err := workdir.Sweep(workRoot, func(dir *workdir.Dir) error {
		return errors.Join(oci.CleanUp(dir), docker.CleanUp(dir))
	}); err != nil {
		options.Log.Warn("an earlier invoker's containers were not removed", "error", err)
	}
}

func findEngine(ctx context.Context, options Options) (engine container.Engine, err error) {
	cache, workRoot, err := options.Containers.folders()
	if err != nil {
		return nil, err
	}
	names := []string{RuntimeRunc, RuntimeDocker}
	if chosen := options.Containers.Runtime; chosen != "" {
		names = []string{chosen}
	}
	var reasons []string
	for _, name := range names {
		switch name {
		case RuntimeRunc:
			size := options.Containers.cacheSize()
			engine, err = oci.New(oci.Options{
				Dir: options.Dir, CacheDir: cache, CacheSize: size, WorkRoot: workRoot, Log: options.Log,
				Subnet: options.Containers.Subnet,
			})
		case RuntimeDocker:
			engine, err = docker.New(ctx, docker.Options{Dir: options.Dir, WorkRoot: workRoot, Log: options.Log})
		default:
			err = errors.New("there is no such runtime")
		}
		if err == nil {
			options.Log.Info("running containers", "runtime", name)
			return engine, nil
		}
		reasons = append(reasons, fmt.Sprintf("for the runtime %s, %v", name, err))
	}
	return nil, errors.New("this worker cannot run containers: " + strings.Join(reasons, "; "))
}
