package testbed

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// DeployCommands returns the blocks of shell under a heading of examples/deploy/README.md, up to the next heading.
func DeployCommands(t testing.TB, heading string) (blocks []string) {
	text, err := os.ReadFile(filepath.Join(Root(), "examples", "deploy", "README.md"))
	Must(t, err)
	_, section, _ := strings.Cut(string(text), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for _, match := range shellBlock.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("there are no commands under %q", heading)
	}
	return blocks
}
