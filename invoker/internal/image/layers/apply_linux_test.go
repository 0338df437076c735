package layers

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "tappet/internal/testbed/imagebed" //nolint:staticcheck // Layers read best as plain lists.
)

func unlimited(int64) error { return nil }

// ours makes the entries our own, so that no privilege is needed.
func ours(t testing.TB, entries []Entry) *bytes.Reader {
	for i := range entries {
		entries[i].Uid, entries[i].Gid = os.Getuid(), os.Getgid()
	}
	return bytes.NewReader(Tar(t, entries...))
}

// list describes a tree in one line: FILE=CONTENT, LINK>TARGET and FOLDER/.
func list(root string) string {
	var words []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, root+"/")
		if target, notLink := os.Readlink(path); notLink == nil {
			words = append(words, name+">"+target)
		} else if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			words = append(words, name+"="+string(content))
		} else if path != root {
			words = append(words, name+"/")
		}
		return nil
	})
	return strings.Join(words, " ")
}

var histories = map[string]struct {
	lower, upper []Entry
	want         string
}{
	"replaced": {[]Entry{File("a", "1"), File("d/x", "")}, []Entry{Dir("a"), File("d", "2")}, "a/ d=2"},
	"whiteout": {
		[]Entry{File("a", "1"), File("d/x", ""), File("k", "")}, []Entry{
			File(".wh.a", ""), File(".wh.d", ""), File("k/.wh.no", ""),
		}, "k=",
	},
	"opaque, written late": {
		[]Entry{File("d/old", ""), File("d/e/old", "")}, []Entry{
			File("d/e/new", ""), File("d/.wh..wh..opq", ""),
		}, "d/ d/e/ d/e/new=",
	},
	"whiteout spares itself": {[]Entry{File("a", "1")}, []Entry{File("a", "2"), File(".wh.a", "")}, "a=2"},
	"hard link downwards":    {[]Entry{File("a", "1")}, []Entry{HardLink("b", "/a")}, "a=1 b=1"},
	"hard link, one changed": {[]Entry{File("a", "1"), HardLink("b", "a")}, []Entry{File("a", "2")}, "a=2 b=1"},
	"through a link": {
		[]Entry{Dir("usr"), Symlink("lib", "usr")}, []Entry{File("/lib/x", "1")}, "lib>usr usr/ usr/x=1",
	},
	"link's own root":      {[]Entry{Symlink("l", "/inner")}, []Entry{File("l/x", "1")}, "inner/ inner/x=1 l>/inner"},
	"link is not followed": {[]Entry{File("a", "1"), Symlink("l", "a")}, []Entry{File("l", "2")}, "a=1 l=2"},
	"links that climb in turn": {
		[]Entry{Dir("d"), Symlink("d/up", ".."), Symlink("d/up/more", "..")}, []Entry{File("more/x",
			"1")}, "d/ d/up>.. more>.. x=1",
	},
	"device": {
		[]Entry{File("a", "")}, []Entry{{Header: tar.Header{Typeflag: tar.TypeBlock, Name: "disk", Devmajor: 8}}}, "a=",
	},
}

func TestApply(t *testing.T) {
	for name, test := range histories {
		root := t.TempDir()
		for _, entries := range [][]Entry{test.lower, test.upper} {
			if err := apply(root, ours(t, entries), unlimited); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		if got := list(root); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestModesIgnoreTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	root, program := t.TempDir(), File("implied/program", "")
	program.Mode = 0o4751
	if err := apply(root, ours(t, []Entry{program}), unlimited); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]fs.FileMode{
		"implied": fs.ModeDir | 0o755, "implied/program": fs.ModeSetuid | 0o751,
	} {
		if info, err := os.Stat(filepath.Join(root, name)); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestLeadingOutIsRefused(t *testing.T) {
	for _, entry := range []Entry{
		File("../x", ""), File("a/../../x", ""), File("/../x", ""), File(".wh...", ""), File("a/.wh.", ""), Symlink(".", "x"),
	} {
		outer := t.TempDir()
		for _, err := range []error{
			Check(ours(t, []Entry{entry})), apply(outer+"/root", ours(t, []Entry{entry}), unlimited),
		} {
			if err == nil || !strings.Contains(err.Error(), "leads out of the image's root") || list(outer) != "" {
				t.Errorf("%s %s: %v, and wrote %q", entry.Name, entry.Linkname, err, list(outer))
			}
		}
	}
}

func TestLinkThatClimbsTooFarStaysInTheRoot(t *testing.T) {
	outer := t.TempDir()
	entries := []Entry{
		Dir("etc"), Symlink("a/l", "../../../etc"), File("a/l/through", "text"), HardLink("hard", "../../etc/through"),
	}
	if err := errors.Join(Check(ours(t, entries)), apply(outer+"/root", ours(t, entries), unlimited)); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(outer + "/root/hard")
	if beside, _ := os.ReadDir(outer); err != nil || string(text) != "text" || len(beside) != 1 {
		t.Errorf("%v, and wrote %q", err, list(outer))
	}
}

// Each line is an entry: its type, its name and its link. $OUT is the folder beside the root, which must not change.
func FuzzApply(f *testing.F) {
	f.Add("2 l $OUT\n0 l/kept\n1 h l/kept\n0 l/.wh.kept\n0 l/.wh..wh..opq")
	f.Add("5 d\n2 d/up ..\n2 d/up/more ..\n0 more/out/kept\n5 more\n2 k $OUT/kept\n1 h k\n0 h")
	f.Fuzz(func(t *testing.T, script string) {
		outer := t.TempDir()
		root, out := filepath.Join(outer, "root"), filepath.Join(outer, "out")
		if err := apply(outer, ours(t, []Entry{Dir("root"), File("out/kept", "1")}), unlimited); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(strings.ReplaceAll(script, "$OUT", out)) {
			words := append(strings.Fields(line), "0", "x", "x")
			var layer bytes.Buffer
			writer := tar.NewWriter(&layer)
			if writer.WriteHeader(&tar.Header{
				Typeflag: words[0][0], Name: words[1], Linkname: words[2], Mode: 0o700, Uid: os.Getuid(), Gid: os.Getgid(),
			}) == nil {
				_ = apply(root, &layer, unlimited)
			}
		}
		var kept syscall.Stat_t
		entries, _ := os.ReadDir(outer)
		err := syscall.Stat(out+"/kept", &kept)
		if err != nil || kept.Nlink != 1 || kept.Mode&0o777 != 0o755 || list(out) != "kept=1" || len(entries) != 2 {
			t.Fatalf("outside the root: %s", list(outer))
		}
	})
}
