package remote

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/protocol/admin"
	"tappet/internal/store"
)

func historyCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "history", Short: "List the stored versions, with who applied each and when", Args: cobra.NoArgs,
	},
		func(s session, _ []string) error {
			entries, err := s.client.History(s.Context())
			if err != nil {
				return err
			}
			return s.report(append([]store.Entry{}, entries...), func() {
				table := command.NewTable(s.OutOrStdout(), "VERSION", "WHEN", "WHO", "NOTE")
				for _, e := range entries {
					if e.Forced != "" {
						e.Note = strings.TrimSpace(fmt.Sprintf("%s [forced against %s: %s]", e.Note, e.Broke, e.Forced))
					}
					table.Row(e.Version, e.Time.Local().Format(time.DateTime), e.Author, e.Note)
				}
				table.Flush()
			})
		})
}

func rollbackCommand() *cobra.Command {
	var f releaseFlags
	cmd := remote(&cobra.Command{
		Use:   "rollback [VERSION]",
		Short: "Store an earlier version again, by default the one before the last apply",
		Args:  cobra.MaximumNArgs(1),
	}, func(s session, args []string) error {
		if err := f.checkUsage(s); err != nil {
			return err
		}
		version, err := rollbackTarget(s, args)
		if err != nil {
			return err
		}
		release, err := s.client.Release(s.Context(), version)
		if err != nil {
			return err
		}
		status, err := s.client.Status(s.Context())
		if err != nil {
			return err
		}
		if f.note != "" {
			f.note = ": " + f.note
		}
		f.note = fmt.Sprintf(admin.RollbackNote, version) + f.note
		return f.release(s, release.Content, status)
	})
	f.add(cmd)
	return cmd
}

func rollbackTarget(s session, args []string) (int64, error) {
	if len(args) > 0 {
		version, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return 0, command.Usagef("a version is a whole number, not %q", args[0])
		}
		return version, nil
	}
	entries, err := s.client.History(s.Context())
	if err != nil {
		return 0, err
	}
	// A rollout's steps belong to the apply that began it, and are undone with it.
	last := slices.IndexFunc(entries, func(e store.Entry) bool { return !admin.CarriesOn(e) })
	if last < 0 || last == len(entries)-1 {
		return 0, errors.New("the history has no earlier version")
	}
	// "The one before" means something else once somebody has applied another.
	if !s.Flags().Changed("if-version") {
		err = s.Flags().Set("if-version", strconv.FormatInt(entries[0].Version, 10))
	}
	return entries[last+1].Version, err
}
