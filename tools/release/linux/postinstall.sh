#!/bin/sh
# Starts and restarts nothing: a role needs its certificate first, and an upgrade has an order.
set -e
if command -v systemd-sysusers >/dev/null; then
  systemd-sysusers tappet.conf
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
fi
