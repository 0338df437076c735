// Package oci is the engine that needs no daemon: it runs containers with runc, from the image cache.
package oci

import (
	"log/slog"
	"net/netip"
)

// Options describe where the engine works.
type Options struct {
	// Dir is where images' relative paths start.
	Dir string
	// CacheDir holds images, up to CacheSize bytes, and WorkRoot the folders of running invokers.
	CacheDir, WorkRoot string
	CacheSize          int64
	// Subnet is that of each container. If it is zero, one is chosen.
	Subnet netip.Prefix
	Log    *slog.Logger
}
