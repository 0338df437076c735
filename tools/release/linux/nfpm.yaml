# The .deb and .rpm packages. tools/release sets the variables, and runs nfpm from the repository's root.
name: tappet
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: net
maintainer: The Tappet authors
description: Decides where serverless functions run, by a policy that Envoy enforces
license: Apache-2.0
recommends: [ca-certificates]
suggests: [runc, slirp4netns]
umask: 0o022
rpm: {buildhost: tappet}
scripts:
  postinstall: tools/release/linux/postinstall.sh
  preremove: tools/release/linux/preremove.sh
contents:
  - {src: "${BUILD}/tappet", dst: /usr/bin/tappet, expand: true, file_info: {mode: 0o755}}
  - {src: "${BUILD}/tappet-invoker", dst: /usr/bin/tappet-invoker, expand: true, file_info: {mode: 0o755}}
  - {src: "${BUILD}/tappet.bash", dst: /usr/share/bash-completion/completions/tappet, expand: true}
  - {src: "${BUILD}/tappet.fish", dst: /usr/share/fish/vendor_completions.d/tappet.fish, expand: true}
  - {src: "${BUILD}/tappet.zsh", dst: /usr/share/zsh/vendor-completions/_tappet, expand: true, packager: deb}
  - {src: "${BUILD}/tappet.zsh", dst: /usr/share/zsh/site-functions/_tappet, expand: true, packager: rpm}
  - {src: examples/deploy/systemd/*.service, dst: /usr/lib/systemd/system/, file_info: {mode: 0o644}}
  - {src: examples/deploy/systemd/environment, dst: /etc/tappet/environment, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: tools/release/linux/sysusers.conf, dst: /usr/lib/sysusers.d/tappet.conf, file_info: {mode: 0o644}}
  - {src: LICENSE, dst: /usr/share/doc/tappet/copyright, file_info: {mode: 0o644}}
  - {dst: /srv/tappet, type: dir}
