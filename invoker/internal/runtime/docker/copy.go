package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/moby/moby/client"

	"tappet/invoker/internal/runtime/container"
)

// copySecrets does not mount them, since an engine in a virtual machine may not see our files.
func (c *dockerContainer) copySecrets(ctx context.Context) error {
	if len(c.config.Secrets) == 0 {
		return nil
	}
	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	for _, dir := range container.SecretDirs() {
		_ = files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir[1:] + "/", Mode: 0o755})
		for name, value := range c.config.Secrets {
			_ = files.WriteHeader(&tar.Header{Name: dir[1:] + "/" + name, Mode: 0o444, Size: int64(len(value))})
			_, _ = io.WriteString(files, string(value))
		}
	}
	err := files.Close()
	if err == nil {
		_, err = c.api.CopyToContainer(ctx, c.name, client.CopyToContainerOptions{DestinationPath: "/", Content: &archive})
	}
	if err != nil {
		return fmt.Errorf("copy the secrets: %w", err)
	}
	return nil
}

// copySource does not mount it, for the same reason.
func (c *dockerContainer) copySource(ctx context.Context) error {
	if c.config.Source == "" {
		return nil
	}
	archive, sink := io.Pipe()
	defer archive.Close()
	go func() {
		files := tar.NewWriter(sink)
		sink.CloseWithError(errors.Join(files.AddFS(os.DirFS(filepath.Dir(c.config.Source))), files.Close()))
	}()
	_, err := c.api.CopyToContainer(ctx, c.name, client.CopyToContainerOptions{DestinationPath: "/", Content: archive})
	if err != nil {
		return fmt.Errorf("copy the source: %w", err)
	}
	return nil
}
