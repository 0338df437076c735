//go:build !linux

package testbed

import (
	"errors"
	"os"
	"testing"
)

func openTunnel(t testing.TB, _ string) *os.File {
	Missing(t, "test hosts need Linux")
	return nil
}

func inNamespaceOf(int, func()) error { return errors.ErrUnsupported }
