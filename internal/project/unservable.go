package project

import "tappet/internal/source"

// Unservable returns an error for each part of the project that loads but that Tappet cannot run or enforce.
func (p *Project) Unservable() source.Diagnostics {
	const hint, message = `use "command" or "url"`, "function %q: this version of Tappet cannot run %s"
	found := p.Script.Unservable()
	for name, function := range p.Functions {
		switch {
		case function.Image != "":
			found.Errorf(p.FunctionPos[name], hint, message, name, "an image")
		case len(function.Chain) > 0:
			found.Errorf(p.FunctionPos[name], hint, message, name, "a chain")
		}
	}
	return found.Sorted()
}
