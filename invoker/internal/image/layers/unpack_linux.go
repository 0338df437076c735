package layers

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"

	"tappet/internal/util/atomicfile"
	"tappet/invoker/internal/host/namespace"
)

// unpack applies a layer through an overlay of those below it. So it sees their files and links,
// and the kernel records its deletions in the kernel's own way.
func (c Cache) unpack(
	ctx context.Context,
	dir string,
	below []string,
	layer v1.Layer,
	diffID v1.Hash,
	report func(string),
) error {
	report("starting")
	stream, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer stream.Close()
	digest := sha256.New()
	room := &allowance{cache: c}
	watched := watch(ctx, stream, report)
	defer watched.stalled.Stop()
	content := io.TeeReader(watched, digest)
	if len(below) == 0 {
		below = []string{filepath.Join(dir, "empty")}
		if err := os.Mkdir(below[0], 0o755); err != nil {
			return err
		}
	}
	err = namespace.WithPrivateMounts(dir, func() error {
		if err := namespace.MountOverlay(below, false); err != nil {
			return err
		}
		if err := apply(filepath.Join(dir, namespace.Merged), content, room.spend); err != nil {
			return err
		}
		// The digest covers the padding after the last entry.
		if _, err := io.Copy(io.Discard, io.LimitReader(content, 1<<20)); err != nil {
			return err
		}
		// This also writes the layer to the disk, before its size file vouches for it.
		return unix.Unmount(namespace.Merged, 0)
	})
	if err != nil {
		return watched.explain(err)
	}
	if found := fmt.Sprintf("sha256:%x", digest.Sum(nil)); found != diffID.String() {
		return fmt.Errorf("its content has the digest %s, and should have %s", found, diffID)
	}
	if err := removeAllBut(dir, namespace.Changes); err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(dir, sizeFile),
		[]byte(strconv.FormatInt(room.spent, 10)), 0o600); err != nil {
		return err
	}
	// Other pulls may have taken room meanwhile.
	c.Trim(0)
	return nil
}

// maxSilence is how long a download may stand still.
const maxSilence = time.Minute

// watcher reports how far a stream has come, and ends one that is stalled or no longer wanted.
type watcher struct {
	ctx      context.Context
	stream   io.Reader
	report   func(string)
	stalled  *time.Timer
	read     uint64
	reported time.Time
}

func watch(ctx context.Context, stream io.ReadCloser, report func(string)) *watcher {
	return &watcher{
		ctx: ctx, stream: stream, report: report, stalled: time.AfterFunc(maxSilence, func() { _ = stream.Close() }),
	}
}

func (w *watcher) Read(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.stream.Read(data)
	w.read += uint64(n)
	if n > 0 && time.Since(w.reported) > 100*time.Millisecond {
		w.reported = time.Now()
		w.stalled.Reset(maxSilence)
		w.report(humanize.IBytes(w.read) + " unpacked")
	}
	return n, err
}

func (w *watcher) explain(err error) error {
	if !w.stalled.Stop() {
		return fmt.Errorf("the download stood still for %s", maxSilence)
	}
	return err
}
