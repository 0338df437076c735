package offline

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/schemas"
)

//go:embed starter
var starter embed.FS

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "init [DIR]", Short: "Start a project that runs at once, with tests", Args: cobra.MaximumNArgs(1),
	}
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := append(args, ".")[0]
		files, err := starterFiles()
		if err != nil {
			return err
		}
		paths, err := create(dir, files)
		if err != nil {
			return err
		}
		if *asJSON {
			return command.PrintJSON(cmd.OutOrStdout(), map[string][]string{"files": paths})
		}
		if strings.ContainsAny(dir, " \t'\"\\$&;|<>()*?#~`") {
			dir = "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
		}
		fmt.Fprintf(
			cmd.OutOrStdout(),
			"wrote %s\n\nNext:\n  tappet test %s\n  tappet up %[2]s\n  tappet invoke hello --tag private    # in another terminal\n",
			strings.Join(paths, "\nwrote "),
			dir,
		)
		return nil
	}
	return cmd
}

// starterFiles returns each file's text by its path in the project, where a schema has the name of its file.
func starterFiles() (map[string]string, error) {
	program, err := ownName()
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, name := range schemas.Names() {
		text, err := starter.ReadFile("starter/" + name + ".yaml")
		if err != nil {
			return nil, err
		}
		schema, _ := schemas.Get(name)
		schemaPath := ".schemas/" + name + ".json"
		files[schemaPath] = string(schema)
		files[name+".yaml"] = "# yaml-language-server: $schema=" + schemaPath + "\n" + strings.Replace(string(text),
			"[tappet, hello]", "["+program+", hello]", 1)
	}
	return files, nil
}

// ownName is how a project can start this program:
// by name if that finds it, so that the project works on other machines too.
func ownName() (string, error) {
	own, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath("tappet"); err == nil {
		a, _ := os.Stat(own)
		if b, _ := os.Stat(found); os.SameFile(a, b) {
			return "tappet", nil
		}
	}
	return strconv.Quote(own), nil
}

// create writes nothing if any of the files exists.
func create(dir string, files map[string]string) (paths []string, err error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range slices.Backward(names) {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists, so nothing was written", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return paths, err
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return paths, err
		}
		_, err = file.WriteString(files[name])
		if err = errors.Join(err, file.Close()); err != nil {
			return paths, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
