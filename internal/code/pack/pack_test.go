package pack

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folder(t testing.TB, files map[string]string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func packed(t testing.TB, dir string) []Blob {
	listing, err := ListSource(dir, nil)
	must(t, err)
	blobs, _, err := listing.pack(t.Context(), nil)
	must(t, err)
	return blobs
}

func manifestOf(t testing.TB, dir string) string {
	blobs := packed(t, dir)
	return blobs[len(blobs)-1].Digest
}

func TestOnlyNamesContentsAndTheRightToExecuteCount(t *testing.T) {
	files := map[string]string{"app.py": "1", "lib/a.py": "2"}
	want := manifestOf(t, folder(t, files))
	for change, c := range map[string]struct {
		do   func(path string) error
		same bool
	}{
		"time":       {func(path string) error { return os.Chtimes(path, time.Unix(5, 0), time.Unix(5, 0)) }, true},
		"umask":      {func(path string) error { return os.Chmod(path, 0o600) }, true},
		"executable": {func(path string) error { return os.Chmod(path, 0o744) }, false},
		"content":    {func(path string) error { return os.WriteFile(path, []byte("3"), 0o644) }, false},
		"name":       {func(path string) error { return os.Rename(path, path+"c") }, false},
	} {
		dir := folder(t, files)
		must(t, c.do(filepath.Join(dir, "app.py")))
		if same := manifestOf(t, dir) == want; same != c.same {
			t.Errorf("after a change of %s, the manifest is the same: %t", change, same)
		}
	}
}

type sized struct {
	os.FileInfo
	size int64
}

func (s sized) Size() int64       { return s.size }
func (s sized) Mode() os.FileMode { return 0o644 }

func TestAnEditChangesLittleWhereverItIs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var entries []Entry
	for i := range 5000 {
		entries = append(entries, Entry{Name: fmt.Sprint("file-", i), Info: sized{size: 1 << random.IntN(21)}})
	}
	weigh := func(entries []Entry) map[string]int64 {
		layers := map[string]int64{}
		for _, layer := range cut(entries) {
			var size int64
			for _, entry := range layer {
				size += entry.size()
			}
			layers[fmt.Sprint(layer[0].Name, len(layer), size)] = size
		}
		return layers
	}
	before := weigh(entries)
	for range 100 {
		i := random.IntN(len(entries))
		if entries[i].size() > 16<<10 {
			continue
		}
		edited := slices.Clone(entries)
		edited[i].Info = sized{size: entries[i].size() + 80}
		var sent int64
		for layer, size := range weigh(edited) {
			if _, had := before[layer]; !had {
				sent += size
			}
		}
		if sent == 0 || sent > 1<<20 {
			t.Errorf("an edit of %s sends %d bytes", entries[i].Name, sent)
		}
	}
}

func TestWhatIsLeftOut(t *testing.T) {
	files := map[string]string{
		"app.py": "", "a.log": "", "keep.log": "", "lib/b.log": "", "lib/.env": "", "lib/top": "", "top": "",
		".env": "", ".git/HEAD": "", "secret": "", "tmp/x": "", "#not": "",
	}
	const want = "#not app.py keep.log lib lib/top"
	for _, text := range []string{
		"*.log\n!keep.log\n/top\ntmp/\n#not\n",
		"\ufeff*.log\r\n!keep.log  \r\n\r\n/top\r\ntmp/",
	} {
		files[IgnoreFile] = text
		dir := folder(t, files)
		listing, err := ListSource(dir, []string{filepath.Join(dir, "secret")})
		must(t, err)
		var names []string
		for _, entry := range listing.Entries {
			names = append(names, entry.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("with %q: got %s, want %s", text, got, want)
		}
	}
	files[IgnoreFile] = "sec\u200bret\n"
	if _, err := ListSource(folder(t, files), nil); err == nil || !strings.Contains(err.Error(), IgnoreFile+":1:4") {
		t.Errorf("a pattern with an invisible character: %v", err)
	}
}

func TestWhatCannotBeShipped(t *testing.T) {
	links := func(pairs ...string) func(string) error {
		return func(dir string) (err error) {
			for i := 0; i < len(pairs) && err == nil; i += 2 {
				err = os.Symlink(strings.ReplaceAll(pairs[i+1], "DIR", dir), filepath.Join(dir, pairs[i]))
			}
			return err
		}
	}
	for name, c := range map[string]struct {
		make func(dir string) error
		want string
	}{
		"a link within":       {links("lib/link", "../app"), ""},
		"a dangling link":     {links("link", "absent"), ""},
		"a link that climbs":  {links("lib/link", "../.."), "leads out"},
		"an absolute link":    {links("link", "DIR/app"), "leads out"},
		"a link through one":  {links("here", ".", "link", "here/.."), "leads out"},
		"a pipe":              {func(dir string) error { return syscall.Mkfifo(dir+"/pipe", 0o600) }, "a pipe"},
		"a folder for a list": {func(dir string) error { return os.Mkdir(dir+"/"+IgnoreFile, 0o755) }, "it is a folder"},
	} {
		dir := folder(t, map[string]string{"app": "", "lib/a": ""})
		must(t, c.make(dir))
		if _, err := ListSource(dir, nil); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
