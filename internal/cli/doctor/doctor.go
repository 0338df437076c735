// Package doctor is the "doctor" command: what this machine lacks to run Tappet, and how to get it.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/cli/remote"
	"tappet/internal/daemon"
	"tappet/internal/daemon/proxy"
	"tappet/internal/protocol/admin"
)

type verdict string

const (
	fine verdict = "ok"
	// limited is for what only some uses of Tappet need.
	limited verdict = "warning"
	failed  verdict = "failed"
)

type finding struct {
	Check   string  `json:"check"`
	Verdict verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Fix     string  `json:"fix,omitempty"`
}

// timeout bounds a request to another machine.
const timeout = 10 * time.Second

type flags struct {
	ports  []string
	consul string
	admin  remote.Flags
}

// Command returns the command.
func Command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check that this machine can run Tappet, and say how to fix what it lacks", Args: cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&f.ports, "ports", []string{proxy.GatewayAddress, admin.DefaultAddress},
		"the ports or addresses that should be free")
	cmd.Flags().StringVar(&f.consul, "consul", "", "a Consul agent to check (default: CONSUL_HTTP_ADDR, or none)")
	f.admin.Add(cmd)
	cmd.Flags().Lookup("admin").Usage = "a control plane's admin address to check (default: TAPPET_ADMIN, or none)"
	json := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings, err := examine(cmd, &f)
		if err != nil {
			return err
		}
		healthy := !slices.ContainsFunc(findings, func(f finding) bool { return f.Verdict == failed })
		if *json {
			err = command.PrintJSON(cmd.OutOrStdout(), map[string]any{"ok": healthy, "checks": findings})
		} else {
			write(cmd.OutOrStdout(), findings)
		}
		if err == nil && !healthy {
			return command.ErrReported
		}
		return err
	}
	return cmd
}

func examine(cmd *cobra.Command, f *flags) ([]finding, error) {
	var ports []finding
	for _, text := range f.ports {
		address, err := daemon.ParseListen("--ports", text)
		if err != nil {
			return nil, err
		}
		ports = append(ports, checkPort(address))
	}
	ctx := cmd.Context()
	findings := slices.Concat([]finding{checkEnvoy(ctx)}, checkContainers(ctx), []finding{checkFileLimit()}, ports)
	if address := cmp.Or(f.consul, os.Getenv("CONSUL_HTTP_ADDR")); address != "" {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		findings = append(findings, checkConsul(ctx, address))
	}
	if cmd.Flags().Changed("admin") || os.Getenv("TAPPET_ADMIN") != "" {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		findings = append(findings, checkAdmin(ctx, &f.admin))
	}
	return findings, nil
}

func write(w io.Writer, findings []finding) {
	for _, f := range findings {
		fmt.Fprintf(w, "%-8s %-11s %s\n", f.Verdict, f.Check, command.Printable(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(w, "%20s %s\n", "fix:", f.Fix)
		}
	}
}
