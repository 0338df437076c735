package remote

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/code/blobs"
	"tappet/internal/code/pack"
	"tappet/internal/protocol/admin"
	"tappet/internal/store"
)

func restoreCommand() *cobra.Command {
	var replace bool
	var timeout time.Duration
	cmd := remote(&cobra.Command{
		Use: "restore FILE", Short: "Serve a backup's newest release, and bring back its history", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		archive, err := zip.OpenReader(args[0])
		if errors.Is(err, zip.ErrFormat) {
			return fmt.Errorf("%s is not a whole backup: %w", args[0], err)
		} else if err != nil {
			return err
		}
		defer archive.Close()
		saved, err := readBackup(archive)
		if err != nil {
			return fmt.Errorf("read the backup %s: %w\nnothing was stored", args[0], err)
		}
		entry, warnings, err := saved.restore(s, replace)
		if err != nil {
			return err
		}
		return awaitServed(s, entry, timeout, warnings)
	})
	cmd.Flags().BoolVar(&replace, "replace", false, "restore it even if the store has a release")
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Second, "how long to wait for every proxy and worker to have it")
	return cmd
}

// savedBackup has been read, but for its layers.
type savedBackup struct {
	marks store.Marks
	// releases are newest first. Each list of code ends with its manifest.
	releases []store.Release
	code     [][]pack.Blob
}

func readBackup(archive fs.FS) (*savedBackup, error) {
	var index backupIndex
	if err := readDocument(archive, backupIndexName, &index); err != nil {
		return nil, err
	}
	if len(index.Versions) == 0 {
		return nil, errors.New("it has no release")
	}
	saved := &savedBackup{marks: index.Marks, releases: make([]store.Release, len(index.Versions))}
	for i, version := range index.Versions {
		if err := readDocument(archive, releaseEntryName(version), &saved.releases[i]); err != nil {
			return nil, err
		}
	}
	for _, manifest := range index.Manifests {
		text, err := fs.ReadFile(archive, blobEntryName(manifest))
		if err != nil {
			return nil, err
		}
		layers, err := blobs.DecodeManifest(bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		var code []pack.Blob
		for _, layer := range append(layers, blobs.Layer{Digest: manifest, Size: int64(len(text))}) {
			open := func() (io.ReadCloser, error) { return archive.Open(blobEntryName(layer.Digest)) }
			code = append(code, pack.Blob{Layer: layer, Open: open})
		}
		saved.code = append(saved.code, code)
	}
	return saved, nil
}

func readDocument(archive fs.FS, name string, value any) error {
	text, err := fs.ReadFile(archive, name)
	if err == nil {
		err = store.Decode(text, value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (b *savedBackup) restore(s session, replace bool) (entry store.Entry, warnings []string, err error) {
	for _, code := range b.code {
		if err := upload(s, "the backup", code); err != nil {
			return entry, nil, err
		}
	}
	request := admin.Restore{Release: b.releases[0], Marks: b.marks, Author: admin.Author(), Replace: replace}
	entry, err = admin.UntilDone(s.Context(), s.progress, func() (store.Entry, error) {
		return s.client.Restore(s.Context(), request)
	})
	if err != nil {
		return entry, nil, err
	}
	skipped := 0
	for _, release := range b.releases {
		added, err := s.client.Backfill(s.Context(), release)
		if err != nil {
			return entry, nil, fmt.Errorf("version %d is stored, but not all of the history: %w", entry.Version, err)
		}
		if !added {
			skipped++
		}
	}
	if skipped > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the history takes no version of the backup that is not below its own, or past %d: %d were left out",
			store.Kept, skipped))
	}
	return entry, warnings, nil
}
