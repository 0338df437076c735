package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tappet/internal/source"
)

const everywhere = "default: [workers: '*']"

// tree maps paths to their text. A text of "-> target" makes a symlink.
type tree map[string]string

// enter writes the tree in a new working directory, which it returns.
func (files tree) enter(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			err = os.Symlink(target, path)
		} else {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadFindsTheScript(t *testing.T) {
	for name, test := range map[string]struct {
		files tree
		want  []string
	}{
		"none":       {tree{"p/tappet.yaml": smallest}, nil},
		"by default": {tree{"p/tappet.yaml": smallest, "p/policy.yaml": everywhere}, []string{"policy.yaml"}},
		"a folder": {tree{
			"p/tappet.yaml": smallest + "policy: rules", "p/rules/b.yaml": everywhere, "p/rules/a.yml": "t: [workers: local]",
			"p/rules/.hidden.yaml": "[", "p/rules/.#b.yaml": "-> lock", "p/rules/b.yaml~": "[", "p/rules/#b.yaml#": "[", "p/rules/old/c.yaml": "[",
		}, []string{"rules/a.yml", "rules/b.yaml"}},
		"its own folder": {tree{"p/tappet.yaml": smallest + "policy: .", "p/a.yaml": everywhere}, []string{"a.yaml"}},
		"above": {
			tree{"p/tappet.yaml": smallest + "policy: ../a.yaml", "a.yaml": everywhere}, []string{"../a.yaml"},
		},
		"above a symlink's target": {
			tree{
				"p": "-> real/q", "real/q/tappet.yaml": smallest + "policy: ../a.yaml", "real/a.yaml": everywhere, "a.yaml": "[",
			},
			[]string{"../real/a.yaml"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := test.files.enter(t)
			for _, path := range []string{"p", "p/", "p/tappet.yaml", filepath.Join(dir, "p")} {
				p, found := Load(path)
				if len(found) > 0 {
					t.Fatal(found)
				}
				var names []string
				for _, file := range p.ScriptFiles {
					names = append(names, file.Name)
				}
				if !slices.Equal(names, test.want) || p.Dir != filepath.Join(dir, "p") || !p.Script.HasTag("default") {
					t.Errorf("Load(%q) read %q in %s, want %q", path, names, p.Dir, test.want)
				}
			}
		})
	}
}

func TestLoadReports(t *testing.T) {
	pinned := withFunction("{command: f, tag: urgnet}\n")
	half := strings.Repeat("#", source.MaxSize/2+1)
	for name, test := range map[string]struct {
		files tree
		want  []string
	}{
		"no folder":  {tree{}, []string{"p: error: cannot be read"}},
		"no project": {tree{"p/policy.yaml": everywhere}, []string{"p: error: not a project"}},
		"a missing script": {
			tree{"p/tappet.yaml": smallest + "policy: policy.yaml"}, []string{"p/tappet.yaml:3:9: error: the script"},
		},
		"a dangling link": {
			tree{"p/tappet.yaml": smallest, "p/policy.yaml": "-> gone"}, []string{"p/policy.yaml: error: cannot be read"},
		},
		"an empty script": {
			tree{"p/tappet.yaml": smallest, "p/policy.yaml": ""}, []string{"p/policy.yaml:1:1: error: the file is empty"},
		},
		"an empty folder": {
			tree{
				"p/tappet.yaml": smallest + "policy: r", "p/r/notes.txt": "",
			}, []string{"p/r: error: the folder holds no script"},
		},
		"a large folder": {
			tree{
				"p/tappet.yaml": smallest + "policy: r", "p/r/a.yaml": half, "p/r/b.yaml": half,
			}, []string{"p/r: error: the script is larger"},
		},
		"an unused script": {
			tree{"p/tappet.yaml": smallest, "p/policy.yml": everywhere}, []string{"p/policy.yml: warning: this is not read"},
		},
		"a label": {
			tree{
				"p/tappet.yaml": smallest, "p/policy.yaml": "default: [workers: lokal]",
			}, []string{"p/policy.yaml:1:20: warning"},
		},
		"a pin": {
			tree{
				"p/tappet.yaml": pinned, "p/policy.yaml": "urgent: [workers: local]\n" + everywhere,
			}, []string{"p/tappet.yaml:3:24: error"},
		},
		"both files": {
			tree{"p/tappet.yaml": pinned + "wait: x\nqueue: x", "p/policy.yaml": "urgnet:"},
			[]string{"p/policy.yaml:1:1: error", "p/tappet.yaml:4:7: error", "p/tappet.yaml:5:8: error"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.files.enter(t)
			p, found := Load("p")
			if !slices.EqualFunc(found, test.want, func(d source.Diagnostic, want string) bool {
				return strings.HasPrefix(d.String(), want)
			}) {
				t.Errorf("got\n%s\nwant %q", found, test.want)
			}
			if (p == nil) != found.HasErrors() {
				t.Errorf("the project is %v", p)
			}
		})
	}
}

func TestInputs(t *testing.T) {
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"nothing yet": {tree{}, "policy.yaml tappet.yaml"},
		"not YAML":    {tree{"tappet.yaml": "["}, "policy.yaml tappet.yaml"},
		"other mistakes": {
			tree{"tappet.yaml": "policy: r\nwait: x", "r/a.yaml": "", "r/a.yaml~": ""}, "r r/a.yaml tappet.yaml",
		},
		"a missing script": {tree{"tappet.yaml": "policy: r"}, "r tappet.yaml"},
		"a symlink":        {tree{"policy.yaml": "-> v/2.yaml", "v/2.yaml": ""}, "policy.yaml tappet.yaml v/2.yaml"},
		"a dangling one":   {tree{"policy.yaml": "-> v/2.yaml"}, "policy.yaml tappet.yaml v/2.yaml"},
		"a loop":           {tree{"policy.yaml": "-> other", "other": "-> policy.yaml"}, "other policy.yaml tappet.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := test.files.enter(t)
			var want []string
			for path := range strings.FieldsSeq(test.want) {
				want = append(want, filepath.Join(dir, path))
			}
			want = slices.Sorted(slices.Values(append(want, filepath.Join(dir, TestsFileName))))
			if got := Inputs("."); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
