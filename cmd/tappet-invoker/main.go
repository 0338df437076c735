// Tappet-invoker is "tappet invoker" alone, small enough for an edge box.
package main

import (
	"os"

	"tappet/internal/cli/command"
	"tappet/internal/cli/version"
	"tappet/internal/daemon/worker"
)

func main() {
	cmd := worker.Command()
	cmd.Use = "tappet-invoker"
	version.AddFlag(cmd)
	os.Exit(command.Execute(cmd))
}
