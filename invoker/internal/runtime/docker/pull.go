package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"

	"tappet/internal/spec"
	"tappet/invoker/internal/image"
	"tappet/invoker/internal/image/layers"
	"tappet/invoker/internal/runtime/container"
)

// loadedRepository names the images that we load from files. Each is tagged with its digest.
const loadedRepository = "localhost/tappet"

// stored is an image in the engine's store, which the engine's owner prunes.
type stored struct {
	engine   *engine
	id       string
	asRoot   bool
	defaults container.Defaults
}

func (s *stored) Defaults() container.Defaults { return s.defaults }

func (*stored) Release() {}

// Pull falls back on the engine's copy, which is all there is of an image that was built here.
func (e *engine) Pull(ctx context.Context, reference string, progress func(string)) (container.Image, error) {
	var err error
	if spec.IsLocalImage(reference) {
		if reference, err = e.load(ctx, reference, progress); err != nil {
			return nil, err
		}
	} else {
		err = e.download(ctx, reference, progress)
	}
	found, inspectErr := e.api.ImageInspect(ctx, reference)
	switch {
	case inspectErr != nil && err != nil:
		return nil, e.diagnose(ctx, reference, err)
	case inspectErr != nil:
		return nil, inspectErr
	case err != nil:
		e.options.Log.Info("using the engine's own copy of an image", "image", reference, "error", err)
	}
	if err := image.CheckPlatform(found.Os, found.Architecture); err != nil {
		return nil, err
	}
	var user string
	var defaults container.Defaults
	if found.Config != nil {
		user, _, _ = strings.Cut(found.Config.User, ":")
		defaults = container.Defaults{Env: found.Config.Env, Cmd: found.Config.Cmd, WorkingDir: found.Config.WorkingDir}
	}
	return &stored{e, found.ID, user == "" || user == "0" || user == "root", defaults}, nil
}

// diagnose asks the registry itself, since each engine words the common failures in its own way.
func (e *engine) diagnose(ctx context.Context, reference string, failure error) error {
	if _, err := image.Open(ctx, e.options.Dir, reference); err != nil && !errors.Is(err, image.ErrUnreachable) {
		return err
	}
	return failure
}

func (e *engine) download(ctx context.Context, reference string, progress func(string)) error {
	credentials, err := credentialsFor(ctx, reference)
	if err != nil {
		return fmt.Errorf("read Docker's credentials: %w", err)
	}
	messages, err := e.api.ImagePull(ctx, reference, client.ImagePullOptions{RegistryAuth: credentials})
	if err != nil {
		return err
	}
	return follow(messages, progress)
}

func credentialsFor(ctx context.Context, reference string) (string, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return "", err
	}
	found, err := authn.Resolve(ctx, authn.DefaultKeychain, parsed.Context())
	if err != nil || found == authn.Anonymous {
		return "", err
	}
	auth, err := authn.Authorization(ctx, found)
	if err != nil {
		return "", err
	}
	return authconfig.Encode(registry.AuthConfig{
		Username:      auth.Username,
		Password:      auth.Password,
		IdentityToken: auth.IdentityToken,
		RegistryToken: auth.RegistryToken,
		ServerAddress: parsed.Context().RegistryStr(),
	})
}

// follow reads the engine's messages to their end. A failure is one of them.
func follow(messages io.ReadCloser, progress func(string)) error {
	defer messages.Close()
	downloaded := map[string]int64{}
	var total int64
	for decoder := json.NewDecoder(messages); ; {
		var message jsonstream.Message
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != nil:
			return errors.New(message.Error.Message)
		case message.Status == "Downloading" && message.Progress != nil:
			total += message.Progress.Current - downloaded[message.ID]
			downloaded[message.ID] = message.Progress.Current
			progress(humanize.IBytes(uint64(total)) + " downloaded")
		}
	}
}

// load gives the engine an image from a file, unless it has it, and returns the image's name there.
func (e *engine) load(ctx context.Context, reference string, progress func(string)) (string, error) {
	source, err := image.Open(ctx, e.options.Dir, reference)
	if err != nil {
		return "", err
	}
	digest, err := source.ConfigName()
	if err != nil {
		return "", err
	}
	tag, err := name.NewTag(loadedRepository + ":" + digest.Hex)
	if err != nil {
		return "", err
	}
	if _, err := e.api.ImageInspect(ctx, tag.String()); err == nil {
		return tag.String(), nil
	}
	if err := vet(source, progress); err != nil {
		return "", err
	}
	progress("loading it into the engine")
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(tarball.Write(tag, source, writer)) }()
	messages, err := e.api.ImageLoad(ctx, archive, client.ImageLoadWithQuiet(true))
	if err != nil {
		return "", err
	}
	return tag.String(), follow(messages, progress)
}

// vet checks an image's layers as the runc engine does.
func vet(source v1.Image, progress func(string)) error {
	all, err := source.Layers()
	if err != nil {
		return err
	}
	for i, layer := range all {
		progress(fmt.Sprintf("checking layer %d of %d", i+1, len(all)))
		content, err := layer.Uncompressed()
		if err == nil {
			err = layers.Check(content)
			_ = content.Close()
		}
		if err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return nil
}
