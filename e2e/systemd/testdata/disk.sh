#!/bin/bash
# Makes the guest's disk and kernel in the current folder: Debian with systemd, and a root shell on port 22.
set -euo pipefail
# The kernel needs no initramfs for an NVMe disk.
INITRD=No unshare --mount mmdebstrap --quiet --variant=apt \
  --include=systemd-sysv,udev,dbus,linux-image-cloud-amd64,ca-certificates,curl,openssl,runc,slirp4netns bookworm root

cat >root/etc/systemd/network/wired.network <<'END'
[Match]
Name=en*
[Network]
DHCP=ipv4
END
cat >root/etc/systemd/system/shell.socket <<'END'
[Socket]
ListenStream=22
Accept=yes
[Install]
WantedBy=sockets.target
END
cat >root/etc/systemd/system/shell@.service <<'END'
[Service]
User=root
WorkingDirectory=/root
StandardInput=socket
ExecStart=bash -c 'bash -euo pipefail -c "$$(cat)" 2>&1; printf "\nexit %%d" $$?'
END
systemctl --quiet --root=root enable systemd-networkd.service shell.socket
echo guest >root/etc/hostname
echo '127.0.0.1 localhost guest' >root/etc/hosts

cp root/boot/vmlinuz-* kernel
mke2fs -q -F -t ext4 -d root disk 3G
rm -rf root
