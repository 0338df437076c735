package worker

import (
	"cmp"
	"net/netip"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/spec"
	"tappet/invoker"
)

// containerFlags say how images are run. Each has a variable too, which reaches the invokers that "tappet up" starts.
type containerFlags struct{ runtime, cache, cacheSize, prepared, pull, subnet string }

func (f *containerFlags) add(cmd *cobra.Command) {
	add := func(value *string, name, variable, fallback, use string) {
		cmd.Flags().StringVar(value, name, cmp.Or(os.Getenv(variable), fallback), use+"; also "+variable)
	}
	add(&f.runtime, "runtime", "TAPPET_RUNTIME", "auto", "what runs containers: runc, docker or auto")
	add(&f.cache, "image-cache", "TAPPET_IMAGE_CACHE",
		"", "the folder for images and containers, by default below ~/.cache/tappet")
	add(&f.cacheSize, "image-cache-size", "TAPPET_IMAGE_CACHE_SIZE",
		"10GiB", "what unpacked images may take together, under runc")
	add(&f.prepared, "prepared", "TAPPET_PREPARED", "8",
		"how many functions have a container created ahead of their next cold start")
	add(&f.pull, "pull", "TAPPET_PULL", "deploy", "when an image is first pulled: at deploy, or at its first call")
	add(&f.subnet, "container-subnet", "TAPPET_CONTAINER_SUBNET", "auto",
		"each container's own network under runc, in which it can reach no real host")
}

func (f *containerFlags) fill(options *invoker.Options) (err error) {
	o := &options.Containers
	if !slices.Contains([]string{"auto", invoker.RuntimeRunc, invoker.RuntimeDocker}, f.runtime) {
		return command.Usagef("--runtime takes runc, docker or auto, found %q", f.runtime)
	} else if f.runtime != "auto" {
		o.Runtime = f.runtime
	}
	if o.CacheSize, err = spec.ParseSize(f.cacheSize); err != nil || o.CacheSize == 0 {
		return command.Usagef("--image-cache-size takes a size above 0, such as 10GiB, found %q", f.cacheSize)
	}
	if o.Prepared, err = strconv.Atoi(f.prepared); err != nil || !spec.InstancesRange.Holds(o.Prepared) {
		return command.Usagef("--prepared takes %s, found %q", spec.InstancesRange.Text, f.prepared)
	}
	if f.pull != "deploy" && f.pull != "call" {
		return command.Usagef("--pull takes deploy or call, found %q", f.pull)
	}
	if f.subnet != "auto" {
		o.Subnet, _ = netip.ParsePrefix(f.subnet)
		if want := subnetLacks(o.Subnet); want != "" {
			return command.Usagef("--container-subnet takes %s, found %q", want, f.subnet)
		}
	}
	o.CacheDir = f.cache
	o.LazyPull = f.pull == "call"
	return nil
}

// subnetLacks says what the subnet would have to be, or nothing if containers can use it.
func subnetLacks(subnet netip.Prefix) string {
	switch address := subnet.Addr(); {
	case !address.Is4() || subnet.Bits() < 8 || subnet.Bits() > 25:
		return "auto, or an IPv4 network from /8 to /25 such as 192.0.2.0/24"
	case address.IsLoopback() || address.IsMulticast() || address.As4()[0] == 0:
		return "a network that is not loopback, multicast or within 0.0.0.0/8"
	case subnet != subnet.Masked():
		return "a network's first address, such as " + subnet.Masked().String()
	}
	return ""
}
