package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"

	"tappet/internal/cli/command"
	"tappet/internal/code/pack"
	"tappet/internal/project"
)

// shipCode builds and packs the project's sources, and unless it is a dry run uploads them.
func shipCode(s session, loaded *project.Project, dryRun bool) error {
	packer := pack.Packer{Output: s.ErrOrStderr()}
	packer.Send = func(_ context.Context, function string, packed []pack.Blob) error {
		if dryRun {
			return nil
		}
		return upload(s, function, packed)
	}
	found, err := packer.Pack(s.Context(), loaded)
	if found.HasErrors() {
		return errors.Join(err, refuse(s, found))
	}
	return err
}

// upload sends the blobs that the control plane lacks. The last is their manifest, and goes last.
func upload(s session, what string, packed []pack.Blob) error {
	var digests []string
	var size, total int64
	for _, blob := range packed {
		digests = append(digests, blob.Digest)
		total += blob.Size
	}
	lacking, err := s.client.LackingCode(s.Context(), digests)
	if err != nil || len(lacking) == 0 {
		return err
	}
	slices.Sort(lacking)
	packed = slices.DeleteFunc(slices.Clone(packed), func(blob pack.Blob) bool {
		_, isLacking := slices.BinarySearch(lacking, blob.Digest)
		return !isLacking
	})
	for _, blob := range packed {
		size += blob.Size
	}
	bar := newBar(s, "uploading "+what, size)
	defer bar.Close()
	last := len(packed) - 1
	for _, some := range [][]pack.Blob{packed[:last], packed[last:]} {
		if err := putAll(s, some, bar); err != nil {
			return fmt.Errorf("upload the code of %s: %w\nnothing was stored", what, err)
		}
	}
	_ = bar.Clear()
	s.progress(fmt.Sprintf("%s: uploaded %s of %s", what, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(total))))
	return nil
}

func putAll(s session, packed []pack.Blob, bar io.Writer) error {
	const atOnce = 4
	uploads, ctx := errgroup.WithContext(s.Context())
	uploads.SetLimit(atOnce)
	for _, blob := range packed {
		uploads.Go(func() error {
			content, err := blob.Open()
			if err != nil {
				return err
			}
			defer content.Close()
			return s.client.PutCode(ctx, blob.Digest, io.TeeReader(content, bar))
		})
	}
	return uploads.Wait()
}

// newBar shows only on a terminal.
func newBar(s session, label string, size int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(s.ErrOrStderr()),
		progressbar.OptionSetVisibility(command.IsTerminal(s.ErrOrStderr())),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowBytes(true),
		progressbar.OptionUseIECUnits(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish())
}
