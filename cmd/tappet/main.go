// Tappet places serverless calls where a tAPP script says, through Envoy.
package main

import (
	"os"

	"tappet/internal/cli"
	"tappet/internal/cli/command"
)

func main() { os.Exit(command.Execute(cli.Root())) }
