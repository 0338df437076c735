package offline

import (
	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/remote"
	"tappet/internal/project"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
)

// liveFlags choose between the members that a project lists and those that are running.
type liveFlags struct {
	remote.Flags
	cmd  *cobra.Command
	live bool
}

func addLiveFlags(cmd *cobra.Command) *liveFlags {
	f := &liveFlags{cmd: cmd}
	cmd.Flags().BoolVar(&f.live, "live", false, "use the workers and controllers of a running system; --admin implies it")
	f.Add(cmd)
	return f
}

func (f *liveFlags) asked() bool { return f.live || f.cmd.Flags().Changed("admin") }

// subject is what a command works on.
type subject struct {
	*proof.System
	// project is nil if the release is the one being served. served and status are nil unless the members are live.
	project *project.Project
	served  *proof.System
	status  *admin.Status
}

// subject takes the project that args name, if any. Live members need none.
func (f *liveFlags) subject(args []string, asJSON bool) (s subject, err error) {
	if !f.asked() {
		if s.project, err = load(f.cmd, append(args, ".")[0], asJSON); err == nil {
			s.System = s.project.System()
		}
		return s, err
	}
	var found source.Diagnostics
	if len(args) > 0 {
		if s.project, found = project.Load(args[0]); s.project == nil {
			return s, fail(f.cmd, found, asJSON)
		}
	}
	client, err := f.Client()
	if err != nil {
		return s, err
	}
	served, status, err := remote.Live(f.cmd.Context(), client)
	s.System = served
	s.served = served
	s.status = &status
	if err != nil || s.project == nil {
		return s, err
	}
	found = remote.AgainstLive(found, s.project, status)
	if found.HasErrors() {
		return s, fail(f.cmd, found, asJSON)
	}
	printDiagnostics(f.cmd, found.Sorted())
	s.System, err = remote.Changed(served, s.project.Name, s.project.Content())
	return s, err
}
