package invoker

import (
	"context"
	"log/slog"
	"os"
)

// TryRuntime opens a container runtime as an invoker would, runs nothing in it, and says why that failed.
func TryRuntime(ctx context.Context, name string) error {
	cache, err := os.MkdirTemp("", "tappet-runtime-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(cache)
	engine, err := findEngine(ctx, Options{
		Containers: ContainerOptions{Runtime: name, CacheDir: cache}, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	return engine.Close()
}
