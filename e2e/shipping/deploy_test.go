package shipping

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"tappet/internal/cli"
	"tappet/internal/testbed"
)

var deploy = filepath.Join(testbed.Root(), "examples", "deploy")

// texts reads the files of examples/deploy that match, by their base names.
func texts(t *testing.T, pattern string) testbed.Files {
	paths, _ := filepath.Glob(filepath.Join(deploy, pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	files := testbed.Files{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		testbed.Must(t, err)
		files[filepath.Base(path)] = string(text)
	}
	return files
}

func composeCommands(t *testing.T) map[string]string {
	var file struct {
		Services map[string]struct{ Command any }
	}
	testbed.Must(t, yaml.Unmarshal([]byte(texts(t, "compose.yaml")["compose.yaml"]), &file))
	commands := map[string]string{}
	for name, service := range file.Services {
		// A list is a script.
		if line, ok := service.Command.(string); ok {
			commands[name] = line
		}
	}
	return commands
}

type container struct {
	Name string
	Args []string
	Env  []struct{ Name string }
}

func kubernetesContainers(t *testing.T) (containers []container) {
	for _, text := range texts(t, "kubernetes/*.yaml") {
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var workload struct {
				Spec struct {
					Template struct {
						Spec struct{ Containers []container }
					}
				}
			}
			err := decoder.Decode(&workload)
			if errors.Is(err, io.EOF) {
				break
			}
			testbed.Must(t, err)
			containers = append(containers, workload.Spec.Template.Spec.Containers...)
		}
	}
	return containers
}

func parse(args []string) error {
	cmd, rest, err := cli.Root().Find(args)
	if err != nil || cmd.RunE == nil {
		return errors.Join(err, errors.New("no such command"))
	}
	return errors.Join(cmd.ParseFlags(rest), cmd.ValidateArgs(cmd.Flags().Args()))
}

func TestCommandLinesParse(t *testing.T) {
	t.Parallel()
	for _, wrong := range []string{"proxy --no-such-flag", "proxy --threads many", "proxy stray", "envoy"} {
		if parse(strings.Fields(wrong)) == nil {
			t.Errorf("%q should not parse", wrong)
		}
	}
	check := func(where string, args []string) {
		if err := parse(args); err != nil {
			t.Errorf("%s: tappet %q: %v", where, args, err)
		}
	}
	line := regexp.MustCompile(`(?m)(?:ExecStart=|\$\(|exec .* |^ *)tappet[ -]([^)#\n]*)`)
	for _, pattern := range []string{"systemd/*.service", "Dockerfile", "README.md"} {
		for name, text := range texts(t, pattern) {
			found := line.FindAllStringSubmatch(text, -1)
			if found == nil {
				t.Errorf("%s has no command line", name)
			}
			for _, match := range found {
				// The units' variables for further flags are empty unless somebody sets them.
				check(name, slices.DeleteFunc(strings.Fields(match[1]), func(word string) bool {
					return strings.HasSuffix(word, "_FLAGS")
				}))
			}
		}
	}
	for name, command := range composeCommands(t) {
		check(name, strings.Fields(command))
	}
	containers := kubernetesContainers(t)
	if len(containers) != 3 {
		t.Errorf("found %d containers", len(containers))
	}
	for _, c := range containers {
		check(c.Name, c.Args)
		// Kubernetes leaves a variable that it does not know as it is written, which would make a valid zone.
		for _, use := range regexp.MustCompile(`\$\((\w+)\)`).FindAllStringSubmatch(strings.Join(c.Args, " "), -1) {
			if !slices.Contains(c.Env, struct{ Name string }{use[1]}) {
				t.Errorf("%s does not define %s", c.Name, use[0])
			}
		}
	}
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	t.Parallel()
	verify := exec.Command(testbed.Need(t, "systemd-analyze"), "verify", "--man=no")
	// It wants the programs to exist.
	programs := strings.NewReplacer("ExecStart=tappet-invoker", "ExecStart="+testbed.Tappet(t),
		"ExecStart=tappet", "ExecStart="+testbed.Tappet(t))
	units := texts(t, "systemd/*.service")
	for name, text := range units {
		units[name], verify.Args = programs.Replace(text), append(verify.Args, "./"+name)
	}
	verify.Dir = units.Dir(t)
	// An unknown key is only a warning.
	if result := testbed.Run(t, verify); result.Status != 0 || strings.Contains(result.Stderr, "tappet") {
		t.Errorf("%+v", result)
	}
}
