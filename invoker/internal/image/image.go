// Package image finds an image in a registry, an OCI layout or a saved archive.
package image

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"tappet/internal/spec"
	"tappet/invoker/internal/secret"
)

// These errors say why an image cannot be pulled.
var (
	ErrMissing = errors.New("it does not exist")
	ErrDenied  = errors.New(`the registry denies access: check the name, and run "docker login" as the invoker's user`)
	// ErrUnreachable means that the registry did not answer, so a cached image may be used.
	ErrUnreachable = errors.New("the registry cannot be reached")
)

// Native is what this machine runs.
var Native = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// Open returns the image for this machine. Its layers are read on demand, within ctx. Relative paths start from dir.
func Open(ctx context.Context, dir, reference string) (found v1.Image, err error) {
	if path, ok := strings.CutPrefix(reference, spec.LayoutPrefix); ok {
		found, err = openLayout(secret.Path(dir, path))
	} else if path, ok := strings.CutPrefix(reference, spec.ArchivePrefix); ok {
		found, err = openArchive(secret.Path(dir, path))
	} else {
		found, err = openRemote(ctx, reference)
	}
	if err != nil {
		return nil, err
	}
	config, err := found.ConfigFile()
	if err != nil {
		return nil, fmt.Errorf("cannot read its configuration: %w", Explain(err))
	}
	return found, CheckPlatform(config.OS, config.Architecture)
}

// CheckPlatform says why an image that is built for this system and architecture cannot run here.
func CheckPlatform(os, architecture string) error {
	if os != "" && os != Native.OS || architecture != "" && architecture != Native.Architecture {
		return wrongPlatform(os + "/" + architecture)
	}
	return nil
}

func wrongPlatform(offered ...string) error {
	return fmt.Errorf("it is built for %s, and this worker is %s", strings.Join(offered, ", "), Native)
}

// registryTransport gives up on a silent registry soon enough for a cached image to start in time.
var registryTransport = sync.OnceValue(func() http.RoundTripper {
	t := remote.DefaultTransport.(*http.Transport).Clone()
	t.DialContext = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
	t.ResponseHeaderTimeout = 30 * time.Second
	return t
})

// Resolve returns the digest that a name in a registry has now. It is that of the index, if there is one, and so holds
// for every architecture.
func Resolve(ctx context.Context, reference string) (string, error) {
	found, err := describeRemote(ctx, reference)
	if err != nil {
		return "", err
	}
	return found.Digest.String(), nil
}

func describeRemote(ctx context.Context, reference string) (*remote.Descriptor, error) {
	parsed, err := name.ParseReference(reference)
	if err != nil {
		return nil, err
	}
	found, err := remote.Get(
		parsed,
		remote.WithContext(ctx),
		remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithUserAgent("tappet"),
		remote.WithTransport(registryTransport()),
		// The pool retries, with its own backoff.
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
	)
	return found, Explain(err)
}

func openRemote(ctx context.Context, reference string) (v1.Image, error) {
	found, err := describeRemote(ctx, reference)
	if err != nil {
		return nil, err
	}
	if !found.MediaType.IsIndex() {
		return found.Image()
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, Explain(err)
	}
	return choose(index, false)
}

// Explain puts a registry's failure in plain words, without the request's URL, which may be signed.
func Explain(err error) error {
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		switch status := refusal.StatusCode; status {
		case http.StatusNotFound:
			return fmt.Errorf("%w in the registry", ErrMissing)
		case http.StatusUnauthorized, http.StatusForbidden:
			return ErrDenied
		default:
			return fmt.Errorf("%w: it answers %d %s", ErrUnreachable, status, http.StatusText(status))
		}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%w: %w", ErrUnreachable, failure.Err)
	}
	return err
}
