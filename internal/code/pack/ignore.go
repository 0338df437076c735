package pack

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"tappet/internal/source"
)

// IgnoreFile, at the top of a source, names what to leave out. It is written like a .gitignore.
const IgnoreFile = ".tappetignore"

// ignoredByDefault come first, so that the file can take one back with "!".
var ignoredByDefault = []string{".git", ".env", "/" + IgnoreFile}

func readIgnore(root string) (gitignore.Matcher, error) {
	var patterns []gitignore.Pattern
	for _, line := range ignoredByDefault {
		patterns = append(patterns, gitignore.ParsePattern(line, nil))
	}
	path := filepath.Join(root, IgnoreFile)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return gitignore.NewMatcher(patterns), nil
	}
	file, found := source.ReadFile(path)
	lines, more := source.PlainLines(file)
	// A pattern that silently matches nothing could ship a secret, so a warning counts as an error.
	if found = append(found, more...); len(found) > 0 {
		return nil, errors.New(strings.TrimSpace(strings.ReplaceAll(found.String(), ": warning:", ": error:")))
	}
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, gitignore.ParsePattern(line, nil))
		}
	}
	return gitignore.NewMatcher(patterns), nil
}
