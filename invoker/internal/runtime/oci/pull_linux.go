package oci

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/internal/spec"
	"tappet/internal/util/atomicfile"
	"tappet/invoker/internal/image"
	"tappet/invoker/internal/image/layers"
	"tappet/invoker/internal/runtime/container"
)

// unpacked is an image in the cache.
type unpacked struct {
	*layers.Stack
	engine *engine
	config v1.Config
}

func (u *unpacked) Defaults() container.Defaults {
	return container.Defaults{Env: u.config.Env, Cmd: u.config.Cmd, WorkingDir: u.config.WorkingDir}
}

// Pull asks the registry what a tag means now. If the registry does not say, as when it is out of reach or a login has
// expired, it uses the cached image.
func (e *engine) Pull(ctx context.Context, reference string, progress func(string)) (container.Image, error) {
	if strings.Contains(reference, "@") {
		if known, err := e.recall(ctx, reference); err == nil {
			return known, nil
		}
	}
	source, err := image.Open(ctx, e.options.Dir, reference)
	if errors.Is(err, image.ErrUnreachable) || errors.Is(err, image.ErrDenied) {
		if known, recallErr := e.recall(ctx, reference); recallErr == nil {
			e.options.Log.Warn("using the cached copy of an image", "image", reference, "error", err)
			return known, nil
		}
	}
	if err != nil {
		return nil, err
	}
	config, err := source.ConfigFile()
	if err != nil {
		return nil, err
	}
	stack, err := e.cache.Fetch(ctx, config.RootFS.DiffIDs, source, progress)
	if err != nil {
		return nil, err
	}
	if !spec.IsLocalImage(reference) {
		if err := e.remember(reference, config); err != nil {
			e.options.Log.Warn("an image will not be found without its registry", "image", reference, "error", err)
		}
	}
	return &unpacked{stack, e, config.Config}, nil
}

func (e *engine) namePath(reference string) string {
	return filepath.Join(e.options.CacheDir, "names", fmt.Sprintf("%x.json", sha256.Sum256([]byte(reference))))
}

func (e *engine) remember(reference string, config *v1.ConfigFile) error {
	data, err := json.Marshal(v1.ConfigFile{Config: config.Config, RootFS: config.RootFS})
	if err != nil {
		return err
	}
	path := e.namePath(reference)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}

func (e *engine) recall(ctx context.Context, reference string) (container.Image, error) {
	data, err := os.ReadFile(e.namePath(reference))
	if err != nil {
		return nil, err
	}
	var config v1.ConfigFile
	if err := json.Unmarshal(data, &config); err != nil {
		return nil, err
	}
	stack, err := e.cache.Fetch(ctx, config.RootFS.DiffIDs, nil, func(string) {})
	if err != nil {
		return nil, err
	}
	return &unpacked{stack, e, config.Config}, nil
}
