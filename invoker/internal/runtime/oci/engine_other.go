//go:build !linux

package oci

import (
	"errors"

	"tappet/invoker/internal/host/workdir"
	"tappet/invoker/internal/runtime/container"
)

var errNotLinux = errors.New("runc needs Linux")

// New says why the engine cannot work here.
func New(Options) (container.Engine, error) { return nil, errNotLinux }

// CleanUp has nothing to clean here.
func CleanUp(*workdir.Dir) error { return nil }
