package oci

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"tappet/invoker/internal/host/namespace"
	"tappet/invoker/internal/host/network"
	"tappet/invoker/internal/host/workdir"
	"tappet/invoker/internal/image/layers"
	"tappet/invoker/internal/runtime/container"
)

type engine struct {
	options  Options
	runc     string
	cache    layers.Cache
	dir      *workdir.Dir
	networks networks
	count    atomic.Int64

	janitor  *exec.Cmd
	exitPipe io.Closer
}

// New returns the engine, or says all that it lacks here.
func New(options Options) (container.Engine, error) {
	runc, err := check()
	if err != nil {
		return nil, err
	}
	e := &engine{
		options: options,
		runc:    runc,
		cache:   layers.In(options.CacheDir, options.CacheSize),
	}
	if e.networks.subnet = options.Subnet; !options.Subnet.IsValid() {
		if e.networks.subnet, err = network.ChooseSubnet(); err != nil {
			return nil, err
		}
	}
	if err := useDelegation(options.Log); err != nil {
		return nil, err
	}
	if e.dir, err = workdir.New(options.WorkRoot, workdir.Record{Cgroups: ownCgroupParents()}); err != nil {
		return nil, fmt.Errorf("make a folder for containers: %w", err)
	}
	if err := errors.Join(e.writeShared("resolv.conf", network.ResolvConf(e.networks.subnet)),
		e.writeShared("hosts", hosts), e.startJanitor()); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.cache.Trim(0)
	e.networks.refillSoon()
	return e, nil
}

func check() (runc string, err error) {
	var lacks []string
	if runc, err = exec.LookPath("runc"); err != nil {
		lacks = append(lacks, "runc is not installed")
	}
	if _, err := exec.LookPath(network.Helper); err != nil {
		lacks = append(lacks, network.Helper+" is not installed")
	}
	if os.Geteuid() != 0 {
		lacks = append(lacks, "the invoker is not root")
	} else if err := namespace.WithPrivateMounts("/", func() error { return nil }); err != nil {
		lacks = append(lacks, "the invoker may not "+err.Error())
	} else if unix.Access("/dev/net/tun", unix.R_OK|unix.W_OK) != nil {
		lacks = append(lacks, "/dev/net/tun is missing")
	}
	if lacks != nil {
		return "", errors.New(strings.Join(lacks, ", and "))
	}
	return runc, nil
}

func (e *engine) writeShared(name, text string) error {
	return writeReadable(filepath.Join(e.dir.Path, name), text, 0o644)
}

// writeReadable ignores our umask, since the container's user is not us.
func writeReadable(path, text string, mode os.FileMode) error {
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// janitor kills the processes in our cgroups when its input closes, as it does even if we die by SIGKILL.
// The next invoker to start removes what is left, which is only folders.
const janitor = `trap '' HUP INT TERM; read -r _
for prefix; do for list in "$prefix"*/cgroup.procs; do while read -r pid; do kill -s KILL "$pid"; done <"$list"; done; done`

func (e *engine) startJanitor() (err error) {
	cmd := exec.Command("/bin/sh", "-c", janitor, "tappet-janitor")
	for _, parent := range e.dir.Cgroups {
		cmd.Args = append(cmd.Args, filepath.Join(parent, e.dir.ID+"-"))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if e.exitPipe, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err = cmd.Start(); err == nil {
		e.janitor = cmd
	}
	return err
}

func (e *engine) Close() error {
	e.networks.close()
	if e.janitor != nil {
		_ = e.exitPipe.Close()
		_ = e.janitor.Wait()
	}
	return e.dir.Close(CleanUp(e.dir))
}

// CleanUp ends the containers of an invoker. Their mounts and networks go with their processes.
func CleanUp(dir *workdir.Dir) error {
	var failures []error
	for _, parent := range dir.Cgroups {
		groups, _ := os.ReadDir(parent)
		for _, group := range groups {
			if strings.HasPrefix(group.Name(), dir.ID+"-") {
				failures = append(failures, removeCgroup(filepath.Join(parent, group.Name())))
			}
		}
	}
	return errors.Join(failures...)
}
