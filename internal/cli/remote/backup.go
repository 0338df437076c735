package remote

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/code/blobs"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/util/atomicfile"
)

// A backup is a zip file of stored documents, which state their formats, and of blobs.
const backupIndexName = "backup.json"

func releaseEntryName(version int64) string { return fmt.Sprintf("releases/%d.json", version) }

func blobEntryName(digest string) string { return "code/" + strings.TrimPrefix(digest, "sha256:") }

type backupIndex struct {
	// Versions are newest first.
	Versions  []int64     `json:"versions"`
	Marks     store.Marks `json:"marks"`
	Manifests []string    `json:"manifests"`
}

func backupCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "backup FILE",
		Short: "Write every stored release, its code, the drains, tokens and secrets to a file",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		if err := checkReplaceable(args[0]); err != nil {
			return err
		}
		b := &backup{session: s, written: map[string]bool{}, leftOut: []string{}}
		// Functions' environments may hold secrets.
		if err := atomicfile.Stream(args[0], 0o600, b.write); err != nil {
			return err
		}
		report := map[string]any{"versions": b.index.Versions, "left_out": b.leftOut}
		err := s.report(report, func() {
			fmt.Fprintf(s.OutOrStdout(), "wrote %s: version %d, and %d before it\n",
				args[0], b.index.Versions[0], len(b.index.Versions)-1)
			command.PrintLines(s.OutOrStdout(), b.leftOut)
		})
		if err == nil && len(b.leftOut) > 0 {
			return command.ErrReported
		}
		return err
	})
}

// checkReplaceable keeps a slip of the hand from overwriting anything but an earlier backup.
func checkReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	archive, err := zip.OpenReader(path)
	if err == nil {
		defer archive.Close()
		_, err = fs.Stat(archive, backupIndexName)
	}
	if err != nil {
		return fmt.Errorf("%s exists, and is not a backup, so it was left alone", path)
	}
	return nil
}

type backup struct {
	session
	archive *zip.Writer
	index   backupIndex
	// written has the digests of the blobs so far.
	written map[string]bool
	leftOut []string
}

func (b *backup) write(to io.Writer) error {
	entries, err := b.client.History(b.Context())
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return errors.New("nothing has been applied")
	}
	status, err := b.client.Status(b.Context())
	if err != nil {
		return err
	}
	if slices.ContainsFunc(status.Gateways, func(m admin.Member) bool { return m.Queue != nil }) {
		b.progress("note: queued calls and their results stay in the gateways' queues, and are not in the backup")
	}
	b.archive = zip.NewWriter(to)
	b.index.Marks = status.Marks
	// A control plane that does not name its caller has no records.
	if status.Caller != nil {
		if b.index.Marks.Access, err = b.client.Records(b.Context()); err != nil {
			return err
		}
	}
	for i, entry := range entries {
		// An old release that is damaged must not keep the others from being saved.
		switch err := b.addRelease(entry.Version); {
		case err == nil:
			b.index.Versions = append(b.index.Versions, entry.Version)
		case i == 0:
			return err
		default:
			b.leftOut = append(b.leftOut, fmt.Sprintf("left out version %d: %v", entry.Version, err))
		}
	}
	if err := b.addDocument(backupIndexName, b.index); err != nil {
		return err
	}
	return b.archive.Close()
}

func (b *backup) addRelease(version int64) error {
	release, err := b.client.WholeRelease(b.Context(), version)
	if err != nil {
		return err
	}
	for _, manifest := range spec.Manifests(release.Functions) {
		if !slices.Contains(b.index.Manifests, manifest) {
			if err := b.addCode(manifest); err != nil {
				return err
			}
			b.index.Manifests = append(b.index.Manifests, manifest)
		}
	}
	return b.addDocument(releaseEntryName(version), release)
}

func (b *backup) addDocument(name string, value any) error {
	text, err := store.Encode(value)
	if err != nil {
		return err
	}
	entry, err := b.archive.Create(name)
	if err == nil {
		_, err = entry.Write(text)
	}
	return err
}

func (b *backup) addCode(manifest string) error {
	var text bytes.Buffer
	if err := b.addBlob(manifest, manifest, &text); err != nil {
		return err
	}
	layers, err := blobs.DecodeManifest(&text)
	for i := 0; i < len(layers) && err == nil; i++ {
		if !b.written[layers[i].Digest] {
			err = b.addBlob(manifest, layers[i].Digest, io.Discard)
		}
	}
	return err
}

func (b *backup) addBlob(manifest, digest string, also io.Writer) error {
	content, err := b.client.OpenCode(b.Context(), manifest, digest)
	if err != nil {
		return err
	}
	defer content.Close()
	// Layers are compressed already.
	entry, err := b.archive.CreateHeader(&zip.FileHeader{Name: blobEntryName(digest), Method: zip.Store})
	if err == nil {
		err = blobs.CopyVerified(io.MultiWriter(entry, also), content, digest)
	}
	b.written[digest] = err == nil
	return err
}
