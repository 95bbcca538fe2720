# packaging/dist sets the variables.
name: guardrun
arch: ${ARCH}
version: ${DEB_VERSION}
version_schema: none
maintainer: ${MAINTAINER}
section: devel
priority: optional
description: |
  guard and sandbox for the shell commands of AI agents
  guardrun stands in for the shell. It judges each command line, asks or refuses
  where its policy says so, and runs the rest confined by Landlock and seccomp.
contents:
  - src: ${STAGE}/guardrun
    dst: /usr/bin/guardrun
    expand: true
  - src: ${STAGE}.1.gz
    dst: /usr/share/man/man1/guardrun.1.gz
    expand: true
  - src: packaging/completions/guardrun.bash
    dst: /usr/share/bash-completion/completions/guardrun
  - src: packaging/completions/_guardrun
    dst: /usr/share/zsh/vendor-completions/_guardrun
  - src: packaging/completions/guardrun.fish
    dst: /usr/share/fish/vendor_completions.d/guardrun.fish
  - src: README.md
    dst: /usr/share/doc/guardrun/README.md
  - src: docs
    dst: /usr/share/doc/guardrun/docs
    type: tree
