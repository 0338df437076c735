package worker

import (
	"github.com/spf13/cobra"

	"tappet/invoker"
)

// containerFlags say how images are run.
type containerFlags struct{}

func (f *containerFlags) add(*cobra.Command) {}

func (f *containerFlags) fill(*invoker.Options) error { return nil }
