package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tappet/internal/project"
	"tappet/internal/source"
)

// A page asks for one of project.Tables by a line "<!-- keys: NAME -->". The table that follows that line is replaced.
var markedTable = regexp.MustCompile(`(?m)^<!-- keys: ([\w-]+).*-->\n(\|.*\n)*`)

// docPages returns each page that has such tables. Every table must be on some page, so that no key goes unlisted.
func docPages(root string) (map[string]string, error) {
	paths, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil {
		return nil, err
	}
	tables := project.Tables()
	pages := map[string]string{}
	used := map[string]bool{}
	var problems []error
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !markedTable.Match(data) {
			continue
		}
		pages[path] = markedTable.ReplaceAllStringFunc(string(data), func(old string) string {
			name := markedTable.FindStringSubmatch(old)[1]
			if tables[name] == nil {
				problems = append(problems, fmt.Errorf("%s asks for the table %q, which does not exist", path, name))
			}
			used[name] = true
			return fmt.Sprintf("<!-- keys: %s, written by \"go generate ./schemas\" -->\n%s", name, table(tables[name]))
		})
	}
	for name := range tables {
		if !used[name] {
			problems = append(problems, fmt.Errorf("no page has the line <!-- keys: %s -->", name))
		}
	}
	return pages, errors.Join(problems...)
}

// table leaves out the column of defaults if no key has one.
func table(keys []source.KeyInfo) string {
	hasDefaults := slices.ContainsFunc(keys, func(k source.KeyInfo) bool { return k.Default != "" || k.Required })
	var text strings.Builder
	row := func(key, takes, byDefault, meaning string) {
		cells := []string{key, takes, meaning}
		if hasDefaults {
			cells = []string{key, takes, byDefault, meaning}
		}
		text.WriteString("| " + strings.Join(cells, " | ") + " |\n")
	}
	row("Key", "Takes", "Default", "Meaning")
	row("---", "---", "---", "---")
	for _, key := range keys {
		if key.Required {
			key.Default = "required"
		}
		row("`"+key.Name+"`", key.Takes, cmp.Or(key.Default, "none"), strings.ReplaceAll(key.Doc, "|", `\|`))
	}
	return text.String()
}
