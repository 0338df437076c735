// Typecheck checks packages and their tests for the system that GOOS names, from source.
// That takes a fraction of the time of "go vet", which first compiles every dependency for that system.
package main

import (
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	const fromSource = packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes
	loaded, err := packages.Load(&packages.Config{Mode: fromSource | packages.NeedSyntax, Tests: true}, os.Args[1:]...)
	if err != nil {
		log.Fatal(err)
	}
	if packages.PrintErrors(loaded) > 0 {
		os.Exit(1)
	}
}
