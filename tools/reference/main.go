// Command reference writes what follows from the code: the JSON Schemas of tappet.yaml and tests.yaml, the OpenAPI
// description, and the manual's tables. It takes the repository's root. "go generate ./schemas" runs it.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: reference ROOT")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func write(root string) error {
	files, err := generate(root)
	if err != nil {
		return err
	}
	for path, text := range files {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the text that each file should have, by its path.
func generate(root string) (map[string]string, error) {
	files, err := schemaFiles(root)
	if err != nil {
		return nil, err
	}
	files[filepath.Join(root, "docs", "reference", "openapi.json")], err = openAPI()
	if err != nil {
		return nil, err
	}
	pages, err := docPages(root)
	maps.Copy(files, pages)
	return files, err
}
