package doctor

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"tappet/invoker"
)

// checkContainers only warns, since a function may be a process or a URL.
func checkContainers(ctx context.Context) []finding {
	runtimes := []finding{
		checkRuntime(ctx, invoker.RuntimeRunc, "install runc and slirp4netns, and run the invoker as root on Linux"),
		checkRuntime(ctx, invoker.RuntimeDocker,
			"start Docker or Podman's socket, and name it in DOCKER_HOST if it is in an unusual place"),
	}
	// One is enough.
	if i := slices.IndexFunc(runtimes, func(f finding) bool { return f.Verdict == fine }); i >= 0 {
		runtimes = runtimes[i : i+1]
	}
	if runtime.GOOS != "linux" {
		return runtimes
	}
	return append(runtimes, checkCgroups(os.DirFS("/sys/fs/cgroup")))
}

func checkRuntime(ctx context.Context, name, fix string) finding {
	if err := invoker.TryRuntime(ctx, name); err != nil {
		return finding{"containers", limited, err.Error(), "for functions that are images, " + fix}
	}
	return finding{"containers", fine, "images run under " + name, ""}
}

func checkCgroups(mount fs.FS) finding {
	version := "version 2"
	listed, err := fs.ReadFile(mount, "cgroup.controllers")
	if err != nil {
		version = "version 1"
	}
	var missing []string
	for _, controller := range []string{"cpu", "memory", "pids"} {
		present := slices.Contains(strings.Fields(string(listed)), controller)
		if err != nil {
			_, absent := fs.Stat(mount, controller+"/cgroup.procs")
			present = absent == nil
		}
		if !present {
			missing = append(missing, controller)
		}
	}
	if missing != nil {
		return finding{
			"cgroups",
			limited,
			"containers cannot be held to their limits, for lack of the controllers: " + strings.Join(missing, ", "),
			"mount them at /sys/fs/cgroup; some kernels need cgroup_enable=memory on their command line",
		}
	}
	return finding{"cgroups", fine, version + ", with cpu, memory and pids", ""}
}
