package remote

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// tokensProject is empty unless the token is confined to one.
func tokensProject(status admin.Status) string {
	if status.Caller == nil {
		return ""
	}
	return status.Caller.Project
}

// checkTokenCovers gives the real reason where a command would otherwise find nothing. The project may be empty.
func checkTokenCovers(status admin.Status, project string) error {
	if own := tokensProject(status); own != "" && project != "" && project != own {
		return fmt.Errorf("the token %s is for the project %q, and this is about %q", status.Caller.Name, own, project)
	}
	return nil
}

func projectOf(e store.Entry) string { return cmp.Or(e.Project, spec.MainProject) }

func historyCommand() *cobra.Command {
	var project string
	cmd := remote(&cobra.Command{
		Use: "history", Short: "List the stored versions, with who applied each and when", Args: cobra.NoArgs,
	}, func(s session, _ []string) error {
		entries, err := s.client.History(s.Context())
		if err != nil {
			return err
		}
		status, err := s.client.Status(s.Context())
		if err != nil {
			return err
		}
		if err := checkTokenCovers(status, project); err != nil {
			return err
		}
		project = cmp.Or(project, tokensProject(status))
		entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return project != "" && projectOf(e) != project })
		if len(entries) == 0 && project != "" {
			s.progress(fmt.Sprintf("the history has no version of a project named %q", project))
		}
		return s.report(append([]store.Entry{}, entries...), func() { printHistory(s, entries) })
	})
	cmd.Flags().StringVar(&project, "project", "", "list only this project's (default: the token's, or else all)")
	return cmd
}

// printHistory has columns for the token and the project only where there are any.
func printHistory(s session, entries []store.Entry) {
	headings := []any{"VERSION", "WHEN", "WHO", "NOTE", "TOKEN", "PROJECT"}
	if !slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Project+e.Principal != "" }) {
		headings = headings[:4]
	}
	table := command.NewTable(s.OutOrStdout(), headings...)
	for _, e := range entries {
		if e.Forced != "" {
			e.Note = strings.TrimSpace(fmt.Sprintf("%s [forced against %s: %s]", e.Note, e.Broke, e.Forced))
		}
		table.Row([]any{e.Version, localTime(e.Time), e.Author, e.Note, e.Principal, projectOf(e)}[:len(headings)]...)
	}
	table.Flush()
}

func rollbackCommand() *cobra.Command {
	var f releaseFlags
	var project string
	cmd := remote(&cobra.Command{
		Use:   "rollback [VERSION]",
		Short: "Store a project as it was in an earlier version, by default the one before its last apply",
		Args:  cobra.MaximumNArgs(1),
	}, func(s session, args []string) error {
		if err := f.checkUsage(s); err != nil {
			return err
		}
		var version int64
		if len(args) > 0 {
			var err error
			if version, err = strconv.ParseInt(args[0], 10, 64); err != nil {
				return command.Usagef("a version is a whole number, not %q", args[0])
			}
		}
		status, err := s.client.Status(s.Context())
		if err != nil {
			return err
		}
		if err := checkTokenCovers(status, project); err != nil {
			return err
		}
		project = cmp.Or(project, tokensProject(status), spec.MainProject)
		if len(args) == 0 {
			if version, err = beforeLastApply(s, project); err != nil {
				return err
			}
		}
		release, err := s.client.Release(s.Context(), version)
		if err != nil {
			return err
		}
		if project != spec.MainProject && len(release.FunctionsOf(project)) == 0 {
			return fmt.Errorf("version %d has no function of the project %q", version, project)
		}
		if f.note != "" {
			f.note = ": " + f.note
		}
		f.note = fmt.Sprintf(admin.RollbackNote, version) + f.note
		return f.release(s, project, release.Content, status)
	})
	f.add(cmd)
	return projectFlag(cmd, &project)
}

func beforeLastApply(s session, project string) (int64, error) {
	entries, err := s.client.History(s.Context())
	if err != nil {
		return 0, err
	}
	// A rollout's steps belong to the apply that began it, and are undone with it.
	last := slices.IndexFunc(entries, func(e store.Entry) bool { return projectOf(e) == project && !admin.CarriesOn(e) })
	if last < 0 || last == len(entries)-1 {
		return 0, errors.New("the history has no earlier version")
	}
	// "The one before" means something else once somebody has applied another.
	if !s.Flags().Changed("if-version") {
		err = s.Flags().Set("if-version", strconv.FormatInt(entries[0].Version, 10))
	}
	return entries[last+1].Version, err
}
