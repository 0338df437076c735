package up

import (
	"os/exec"
	"path/filepath"
	"strings"

	"tappet/internal/project"
	"tappet/internal/source"
)

// missingPrograms only warns, since a program may be built after the project starts.
func missingPrograms(p *project.Project) (found source.Diagnostics) {
	for name, function := range p.Functions {
		// A build may yet make a source's program, and its check says if it has not.
		if len(function.Command) == 0 || len(function.Source) > 0 {
			continue
		}
		program := function.Command[0]
		path := program
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			path = filepath.Join(p.Dir, program)
		}
		if _, err := exec.LookPath(path); err != nil {
			found.Warnf(p.FunctionPos[name], "its calls are refused until it is there",
				"function %q: the program %s is missing or not executable", name, program)
		}
	}
	return found
}
