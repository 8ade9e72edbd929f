name: graderd
arch: ${GOARCH}
version: ${VERSION}
version_schema: none
section: science
maintainer: The graderd authors
license: MIT
description: |
  Grader of submissions to WhestBench
  Runs Python estimators in containers under a FLOP budget, and scores them.
depends: [containerd | containerd.io, runc | containerd.io, ca-certificates]
# A host needs these only to run its own database, and to build the runtime image that no other host shares.
recommends: [postgresql, mmdebstrap, python3-pip]
contents:
  - { src: dist/root/usr, dst: /usr, type: tree }
  - { src: configs/graderd.toml, dst: /etc/graderd/graderd.toml, type: config|noreplace, file_info: { mode: 0644 } }
scripts:
  postinstall: packaging/postinstall
  preremove: packaging/preremove
