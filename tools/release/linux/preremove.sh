#!/bin/sh
# Unless this is part of an upgrade, dpkg passes "remove" and rpm 0. The control plane stops last, so the others can leave.
set -e
if [ -d /run/systemd/system ] && { [ "$1" = remove ] || [ "$1" = 0 ]; }; then
  for role in gateway controller worker container-worker control; do
    systemctl disable --now "tappet-$role.service"
  done
fi
