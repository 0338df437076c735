package oci

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/moby/profiles/seccomp"
	"github.com/moby/sys/user"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"tappet/internal/spec"
	"tappet/invoker/internal/host/namespace"
	"tappet/invoker/internal/runtime/container"
	"tappet/invoker/internal/secret"
)

const (
	hostname = "function"
	hosts    = "127.0.0.1 localhost " + hostname + "\n::1 localhost\n"
	// callbackAddress is inside the container's network.
	callbackAddress = "127.0.0.1:9001"
	cpuPeriod       = 100_000
)

// writeBundle lays out what runc needs. It runs in the bundle's folder, with private mounts.
func (c *runcContainer) writeBundle() error {
	if err := namespace.MountOverlay(c.image.Dirs, true); err != nil {
		return err
	}
	// Programs count on /tmp, and the smallest images have none.
	if tmp := filepath.Join(namespace.Merged, "tmp"); os.Mkdir(tmp, 0o700) == nil {
		if err := unix.Chmod(tmp, 0o1777); err != nil {
			return err
		}
	}
	process, err := c.describeProcess()
	if err != nil {
		return err
	}
	bundle := &specs.Spec{
		Version: "1.0.2", Hostname: hostname, Root: &specs.Root{Path: namespace.Merged},
		Process: process, Mounts: c.mounts(), Linux: c.confinement(),
	}
	if bundle.Linux.Seccomp, err = seccomp.GetDefaultProfile(bundle); err != nil {
		return err
	}
	// The image is for this machine, and runc compiles the filter anew, for each architecture, at every start.
	bundle.Linux.Seccomp.Architectures = nil
	data, err := json.Marshal(bundle)
	if err != nil {
		return err
	}
	return errors.Join(c.mountSecrets(), os.WriteFile("config.json", data, 0o600))
}

// mountSecrets keeps them in memory, where only the container can see them.
func (c *runcContainer) mountSecrets() error {
	if len(c.config.Secrets) == 0 {
		return nil
	}
	if err := os.Mkdir("secrets", 0o700); err != nil {
		return err
	}
	err := unix.Mount("tmpfs", "secrets", "tmpfs", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "mode=755")
	if err != nil {
		return fmt.Errorf("mount a folder for secrets: %w", err)
	}
	for name, value := range c.config.Secrets {
		err = errors.Join(err, writeReadable(filepath.Join("secrets", name), string(value), 0o444))
	}
	return err
}

func (c *runcContainer) describeProcess() (*specs.Process, error) {
	image := c.image.config
	args := c.config.ArgsOr(image.Cmd)
	process := &specs.Process{
		Args: slices.Concat(
			image.Entrypoint,
			args,
		),
		Cwd:             path.Join("/", c.config.DirOr(image.WorkingDir)),
		NoNewPrivileges: true,
	}
	if len(process.Args) == 0 {
		return nil, errors.New("the image has no ENTRYPOINT or CMD, and the function no args")
	}
	account, err := lookUpUser(image.User)
	if err != nil {
		return nil, fmt.Errorf("the image's user %q: %w", image.User, err)
	}
	process.User = specs.User{
		UID: uint32(account.Uid), GID: uint32(account.Gid), AdditionalGids: []uint32{uint32(account.Gid)},
	}
	for _, group := range account.Sgids {
		process.User.AdditionalGids = append(process.User.AdditionalGids, uint32(group))
	}
	kept := container.Capabilities()
	// Any other user loses these when the program is executed.
	process.Capabilities = &specs.LinuxCapabilities{Bounding: kept, Permitted: kept, Effective: kept}
	if account.Uid != 0 {
		process.Capabilities = &specs.LinuxCapabilities{Bounding: kept}
	}

	env := map[string]string{
		"PATH":     "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME":     cmp.Or(account.Home, "/"),
		"HOSTNAME": hostname,
	}
	for _, entry := range image.Env {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env[name] = value
		}
	}
	maps.Copy(env, c.config.Env)
	if c.config.CallbackVariable != "" {
		env[c.config.CallbackVariable] = callbackAddress
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		process.Env = append(process.Env, name+"="+env[name])
	}
	return process, nil
}

func lookUpUser(name string) (*user.ExecUser, error) {
	var files [2]io.Reader
	for i, file := range []string{"/etc/passwd", "/etc/group"} {
		at, err := securejoin.SecureJoin(namespace.Merged, file)
		if err != nil {
			return nil, err
		}
		data, err := secret.ReadFile(at, 8<<20)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read %s: %w", file, err)
		}
		files[i] = bytes.NewReader(data)
	}
	return user.GetExecUser(name, nil, files[0], files[1])
}

func (c *runcContainer) mounts() []specs.Mount {
	special := func(at, kind, options string) specs.Mount {
		return specs.Mount{Destination: at, Type: kind, Source: kind, Options: strings.Split("nosuid,"+options, ",")}
	}
	bind := func(at, source string) specs.Mount {
		return specs.Mount{
			Destination: at, Type: "bind", Source: source, Options: []string{"bind", "ro", "nosuid", "nodev", "noexec"},
		}
	}
	mounts := []specs.Mount{
		special("/proc", "proc", "noexec,nodev"),
		special("/dev", "tmpfs", "mode=755,size=64m"),
		special("/dev/pts", "devpts", "noexec,newinstance,ptmxmode=0666,mode=0620"),
		special("/dev/shm", "tmpfs", "noexec,nodev,mode=1777,size=64m"),
		special("/sys", "sysfs", "noexec,nodev,ro"),
		// Java, Go and Node size themselves by what they read here.
		special("/sys/fs/cgroup", "cgroup", "noexec,nodev,ro"),
		bind("/etc/resolv.conf", filepath.Join(c.engine.dir.Path, "resolv.conf")),
		bind("/etc/hosts", filepath.Join(c.engine.dir.Path, "hosts")),
	}
	if c.config.Source != "" {
		source := bind(spec.SourceDir, c.config.Source)
		source.Options = slices.DeleteFunc(source.Options, func(option string) bool { return option == "noexec" })
		mounts = append(mounts, source)
	}
	if len(c.config.Secrets) > 0 {
		for _, dir := range container.SecretDirs() {
			mounts = append(mounts, bind(dir, filepath.Join(c.bundle, "secrets")))
		}
	}
	return mounts
}

func (c *runcContainer) confinement() *specs.Linux {
	resources := &specs.LinuxResources{
		Memory: &specs.LinuxMemory{Limit: &c.config.Memory}, Pids: &specs.LinuxPids{Limit: &c.config.Processes},
		// Runc allows the few devices that every program needs.
		Devices: []specs.LinuxDeviceCgroup{{Allow: false, Access: "rwm"}},
	}
	if c.cgroup.canLimitSwap() {
		resources.Memory.Swap = &c.config.Memory
	}
	if c.config.CPU > 0 {
		resources.CPU = &specs.LinuxCPU{Quota: new(int64(c.config.CPU * cpuPeriod)), Period: new(uint64(cpuPeriod))}
	}
	namespaces := []specs.LinuxNamespace{
		{Type: specs.PIDNamespace}, {Type: specs.IPCNamespace}, {Type: specs.UTSNamespace}, {Type: specs.MountNamespace},
		{Type: specs.CgroupNamespace}, {Type: specs.NetworkNamespace, Path: c.network.Path()},
	}
	return &specs.Linux{
		CgroupsPath: c.cgroup.name, Resources: resources, Namespaces: namespaces,
		Sysctl: map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"},
		MaskedPaths: []string{
			"/proc/acpi",
			"/proc/asound",
			"/proc/interrupts",
			"/proc/kcore",
			"/proc/keys",
			"/proc/latency_stats",
			"/proc/sched_debug",
			"/proc/scsi",
			"/proc/timer_list",
			"/proc/timer_stats",
			"/sys/devices/virtual/powercap",
			"/sys/firmware",
		},
		ReadonlyPaths: []string{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"},
	}
}
