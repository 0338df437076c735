// Package manual holds the docs to the product: their links, their commands, and the OpenAPI description.
package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	link        = regexp.MustCompile(`(?:\]\(|srcset="|src=")([^)"\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\w\- ]`)
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	testbed.Must(t, err)
	return string(text)
}

func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhereAndEveryPageIsListed(t *testing.T) {
	t.Chdir(testbed.Root())
	index := read(t, "docs/README.md")
	list := exec.Command("git", "-c", "safe.directory="+testbed.Root(), "ls-files", "--cached", "--others",
		"--exclude-standard", "*.md")
	for page := range strings.FieldsSeq(testbed.Run(t, list).Must(t)) {
		if name, isInManual := strings.CutPrefix(page, "docs/"); isInManual && name != "README.md" &&
			!strings.Contains(index, "("+name+")") {
			t.Errorf("docs/README.md does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := filepath.Join(filepath.Dir(page), file)
			if file == "" {
				target = page
			}
			switch _, err := os.Stat(target); {
			case strings.Contains(file, "://"):
			case err != nil || anchor != "" && !slices.Contains(anchorsOf(read(t, target)), anchor):
				t.Errorf("%s links to %s", page, match[1])
			}
		}
	}
}
