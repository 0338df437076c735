package offline

import (
	"fmt"
	"net/netip"

	"github.com/spf13/cobra"

	"tappet/discovery"
	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/xds"
)

const madeUpListen = "127.0.0.1:8080"

func xdsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "xds", Short: "Inspect what Envoy is told"}
	cmd.AddCommand(dumpCommand())
	return cmd
}

func dumpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dump DIR",
		Short: "Print the Envoy resources of a project's gateway, or of a controller",
		Long: `Print the listeners, routes, clusters and endpoints of a project's gateway, or of a controller.

The output is JSON with or without --json. Nothing is running, so the addresses are made up.`,
		Args: cobra.ExactArgs(1),
	}
	controller := cmd.Flags().String("controller", "", "print the resources of the controller with this `LABEL`")
	zone := zoneFlag(cmd)
	asJSON := command.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ofController := cmd.Flags().Changed("controller")
		if ofController && cmd.Flags().Changed("zone") {
			return command.Usagef("--controller and --zone exclude each other: a controller's zone is in %s", project.FileName)
		}
		p, err := load(cmd, args[0], *asJSON)
		if err != nil {
			return err
		}
		proxy := node.Proxy{Role: spec.RoleGateway, Label: "gateway", Listen: madeUpListen}
		if ofController {
			proxy, err = controllerProxy(p, *controller)
		} else {
			proxy.Zone, err = zone(p.Site())
		}
		if err != nil {
			return err
		}
		return dump(cmd, p, proxy)
	}
	return cmd
}

func controllerProxy(p *project.Project, label string) (node.Proxy, error) {
	var labels []string
	for _, c := range p.Controllers {
		if c.Label == label {
			return node.Proxy{Role: spec.RoleController, Label: c.Label, Zone: c.Zone, Listen: madeUpListen}, nil
		}
		labels = append(labels, c.Label)
	}
	if len(labels) == 0 {
		return node.Proxy{}, fmt.Errorf("the project has no controllers, so none has the label %q", label)
	}
	return node.Proxy{}, fmt.Errorf("no controller has the label %q\n  %s", label, source.SuggestOrList(label, labels))
}

func dump(cmd *cobra.Command, p *project.Project, proxy node.Proxy) error {
	proxy.Protocol = wire.Protocol
	config, err := xds.NewConfig(xds.Input{
		Generation: "dump",
		Version:    1,
		Script:     p.Script,
		Functions:  p.Functions,
		Settings:   p.Settings,
		Invariants: p.Content().Invariants,
		Members:    madeUpMembers(p),
	})
	if err != nil {
		return err
	}
	resources, err := config.Dump(proxy)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", resources)
	return err
}

// madeUpMembers gives each worker and controller a loopback address of its own.
func madeUpMembers(p *project.Project) discovery.Topology {
	address := netip.MustParseAddr("127.0.1.0")
	members := func(profiles []spec.Profile) (all []discovery.Member) {
		for _, profile := range profiles {
			address = address.Next()
			profile.Protocol = wire.Protocol
			all = append(all, discovery.Member{
				Profile: profile, Address: netip.AddrPortFrom(address, 9000).String(), Healthy: true,
			})
		}
		return all
	}
	return discovery.Topology{Workers: members(p.Workers), Controllers: members(p.Controllers)}
}
