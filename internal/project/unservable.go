package project

import "tappet/internal/source"

// Unservable returns an error for each part of the project that loads but that Tappet cannot run or enforce.
func (p *Project) Unservable() source.Diagnostics {
	const hint, message = `use "command", "url" or "image"`, "function %q: this version of Tappet cannot run %s"
	found := p.Script.Unservable()
	for name, function := range p.Functions {
		if len(function.Chain) > 0 {
			found.Errorf(p.FunctionPos[name], hint, message, name, "a chain")
		}
	}
	return found.Sorted()
}
