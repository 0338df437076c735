package pki

import (
	"context"
	"log/slog"
	"time"
)

const (
	pollEvery   = time.Second
	remindEvery = 24 * time.Hour
)

// Watch takes up new files until ctx ends, and calls changed, which may be nil, after each new set.
// A set that is incomplete, mismatched or for another identity is reported once, and the old one stays in use.
func (c *Credentials) Watch(ctx context.Context, log *slog.Logger, changed func()) {
	if log == nil {
		log = slog.Default()
	}
	w := watcher{credentials: c, log: log.With("dir", c.dir)}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		if w.reload() && changed != nil {
			changed()
		}
		w.warnOfExpiry(time.Now())
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

type watcher struct {
	credentials *Credentials
	log         *slog.Logger
	// rejected has been found wanting on this many polls in a row.
	rejected   files
	rejections int
	nextNotice time.Time
}

func (w *watcher) reload() (changed bool) {
	current := w.credentials.current.Load()
	found, err := readFiles(w.credentials.dir)
	if err == nil && found == current.files {
		w.rejections = 0
		return false
	}
	var next *material
	if err == nil {
		next, err = found.parse()
	}
	if err == nil {
		err = next.identity.Vouches(current.identity)
	}
	if err != nil {
		w.reject(found, err)
		return false
	}
	w.credentials.current.Store(next)
	w.rejections, w.nextNotice = 0, time.Time{}
	w.log.Info("loaded new certificates", "expires", next.pair.Leaf.NotAfter)
	return true
}

// reject reports a set the second time that it is seen, since the first may be the middle of a rotation.
func (w *watcher) reject(found files, reason error) {
	if found != w.rejected {
		w.rejected, w.rejections = found, 0
	}
	w.rejections++
	if w.rejections == 2 {
		w.log.Warn("keeping the old certificates", "error", reason)
	}
}

// warnOfExpiry speaks daily in the last third of the certificate's life, or its last month, and when it ends.
func (w *watcher) warnOfExpiry(now time.Time) {
	leaf := w.credentials.current.Load().pair.Leaf
	if now.Before(w.nextNotice) || now.Before(expiryOf(leaf).Due) {
		return
	}
	w.nextNotice = now.Add(remindEvery)
	if !now.Before(leaf.NotAfter) {
		w.log.Error(`the certificate has expired: renew it with "tappet certs issue"`, "expired", leaf.NotAfter)
		return
	}
	w.log.Warn(`the certificate expires soon: renew it with "tappet certs issue"`, "expires", leaf.NotAfter)
	if leaf.NotAfter.Before(w.nextNotice) {
		w.nextNotice = leaf.NotAfter
	}
}
