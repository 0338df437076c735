package offline

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	"golang.org/x/tools/txtar"

	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/util/atomicfile"
)

// Each template has the function's keys as its comment, and then its files. The first is the handler.
//
//go:embed templates
var templates embed.FS

var templateNames = []string{"go", "node", "python"}

func newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "new NAME", Short: "Add a function to a project, in which you write only the handler", Args: cobra.ExactArgs(1),
	}
	language := cmd.Flags().StringP("template", "t", "python", "one of "+strings.Join(templateNames, ", "))
	dir := cmd.Flags().String("dir", ".", "the project, which is started if it has no "+project.FileName)
	tag := cmd.Flags().String("tag", "", "the script's tag to pin the function to")
	_ = cmd.RegisterFlagCompletionFunc(
		"template",
		cobra.FixedCompletions(templateNames, cobra.ShellCompDirectiveNoFileComp),
	)
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := args[0]
		if err := spec.CheckFunctionName(name); err != nil {
			return command.Usagef("%w", err)
		}
		if !slices.Contains(templateNames, *language) {
			return command.Usagef("there is no template %q; %s", *language, source.SuggestOrList(*language, templateNames))
		}
		paths, err := addFunction(cmd, *dir, name, *tag, *language)
		if err != nil {
			return err
		}
		if *asJSON {
			return command.PrintJSON(cmd.OutOrStdout(), map[string][]string{"files": paths})
		}
		fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\n\nEdit %s, and run \"tappet up\" or \"tappet apply\".\n",
			strings.Join(paths, "\nwrote "), paths[0])
		return nil
	}
	return cmd
}

// addFunction returns the files that it has written, the handler first. If it fails, it has written none.
func addFunction(cmd *cobra.Command, dir, name, tag, language string) ([]string, error) {
	text, err := templates.ReadFile("templates/" + language + ".txtar")
	if err != nil {
		return nil, err
	}
	template := txtar.Parse(text)
	keys := "source: ./" + name + "\n" + string(template.Comment)
	if tag != "" {
		keys += "tag: " + yamlWord(tag) + "\n"
	}
	configPath, config, err := configWith(cmd, dir, name, tag, keys)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(dir, name)
	if _, err := os.Lstat(folder); err == nil {
		return nil, fmt.Errorf("%s exists, so nothing was written", folder)
	}
	files := map[string]string{}
	var paths []string
	for _, file := range template.Files {
		files[file.Name] = string(file.Data)
		paths = append(paths, filepath.Join(folder, file.Name))
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(configPath); err == nil {
		mode = info.Mode().Perm()
	}
	if _, err = create(folder, files); err == nil {
		err = atomicfile.Write(configPath, []byte(config), mode)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return append(paths, filepath.Join(dir, project.FileName)), nil
}

// yamlWord quotes only what YAML would read otherwise.
func yamlWord(word string) string {
	var read any
	if yaml.Unmarshal([]byte(word), &read) == nil && read == any(word) {
		return word
	}
	return strconv.Quote(word)
}

// configWith returns where the project's tappet.yaml really is, and its text with one more function.
func configWith(cmd *cobra.Command, dir, name, tag, keys string) (path, text string, err error) {
	path = filepath.Join(dir, project.FileName)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, "version: 1\n\nfunctions:\n" + functionEntry(name, keys, "  ", "\n"), nil
	}
	loaded, found := project.Load(dir)
	if loaded == nil {
		return "", "", fail(cmd, found, false)
	}
	for other := range loaded.Functions {
		if strings.EqualFold(other, name) {
			return "", "", fmt.Errorf("the project has a function %q, so nothing was written", other)
		}
	}
	if tag != "" && !loaded.Script.HasTag(tag) {
		return "", "", fmt.Errorf("the script has no tag %q; %s", tag, source.SuggestOrList(tag, loaded.Script.Tags()))
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", "", err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	text, ok := insertFunction(string(old), name, keys)
	if !ok {
		return "", "", fmt.Errorf(`nothing was written: %s must be UTF-8, with "functions:" on a line of its own`, path)
	}
	return path, text, nil
}

// insertFunction adds an entry at the top of the functions, and leaves every other byte as it is.
func insertFunction(text, name, keys string) (string, bool) {
	var document struct{ Functions yaml.Node }
	err := yaml.Unmarshal([]byte(text), &document)
	functions := document.Functions
	if err != nil || functions.Kind != yaml.MappingNode || functions.Style&yaml.FlowStyle != 0 || !utf8.ValidString(text) {
		return "", false
	}
	lines := strings.SplitAfter(text, "\n")
	first := functions.Content[0]
	if first.Line > len(lines) {
		return "", false
	}
	// The comments above the first function are its own.
	at := first.Line - 1
	for at > 0 && strings.HasPrefix(strings.TrimSpace(lines[at-1]), "#") {
		at--
	}
	newline := "\n"
	if strings.HasSuffix(lines[0], "\r\n") {
		newline = "\r\n"
	}
	entry := functionEntry(name, keys, strings.Repeat(" ", first.Column-1), newline)
	return strings.Join(slices.Insert(lines, at, entry), ""), true
}

func functionEntry(name, keys, indent, newline string) string {
	entry := indent + yamlWord(name) + ":" + newline
	for line := range strings.Lines(keys) {
		entry += indent + "  " + strings.TrimSuffix(line, "\n") + newline
	}
	return entry
}
