package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tappet/internal/project"
)

// A page asks for a part by a line such as "<!-- keys: NAME -->". The table after that line is replaced,
// or for "generated" the rest of the page.
var markedPart = regexp.MustCompile(
	`(?m)^<!-- ((?:keys|table): [\w-]+).*-->\n(?:\|.*\n)*|^<!-- (generated: [\w-]+).*-->\n(?s:.*)`)

// parts returns the text for each mark.
func parts() (map[string]string, error) {
	all := map[string]string{"generated: commands": commandList()}
	for name, keys := range project.Tables() {
		all["keys: "+name] = keyTable(keys)
	}
	var problems []error
	for name, build := range map[string]func() (string, error){
		"call-errors": callErrorTable, "queue-errors": queueErrorTable, "call-api": callAPITable, "admin-api": adminAPITable,
		"worker-metrics": workerMetrics, "gateway-metrics": gatewayMetrics, "control-metrics": controlMetrics,
	} {
		text, err := build()
		all["table: "+name] = text
		problems = append(problems, err)
	}
	return all, errors.Join(problems...)
}

// docPages returns each page that has such parts. Every part must be on some page, so that nothing goes unlisted.
func docPages(root string) (map[string]string, error) {
	paths, globErr := filepath.Glob(filepath.Join(root, "docs", "reference", "*.md"))
	texts, err := parts()
	problems := []error{globErr, err}
	pages, used := map[string]string{}, map[string]bool{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !markedPart.Match(data) {
			continue
		}
		pages[path] = markedPart.ReplaceAllStringFunc(string(data), func(old string) string {
			mark := strings.Join(markedPart.FindStringSubmatch(old)[1:], "")
			if texts[mark] == "" {
				problems = append(problems, fmt.Errorf("%s asks for %q, which does not exist", path, mark))
			}
			used[mark] = true
			return fmt.Sprintf("<!-- %s, written by \"go generate ./schemas\" -->\n%s", mark, texts[mark])
		})
	}
	for mark := range texts {
		if !used[mark] {
			problems = append(problems, fmt.Errorf("no page has the line <!-- %s -->", mark))
		}
	}
	return pages, errors.Join(problems...)
}

// table takes its headings from the first row.
func table(rows [][]string) string {
	var text strings.Builder
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		for _, cell := range row {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n")
	}
	return text.String()
}

func code(text string) string { return "`" + text + "`" }
