#!/usr/bin/env bash
# Watches the system calls with which voxwalk-render, the first argument, replaces a private file.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
strace -o calls true || { echo "Skipped: strace is not allowed here" && exit 77; }

printf '#binvox 1\ndim 1 1 1\ndata\n\1\1' >model.binvox
install -m 600 /dev/null picture.png
strace -o calls -y -e trace=openat,fsync,/^rename "$1" model.binvox --size 8x8 -o picture.png >/dev/null

steps=$(sed -nE -e 's/^openat.*\.voxwalk-.*O_CREAT\|O_EXCL.*, 0600\).*/create/p' -e 's/^fsync.*\.voxwalk-.*/flush/p' \
    -e 's/^rename.*/rename/p' -e 's/^fsync.*/flush-folder/p' calls | tail -n 4 | xargs)
[ "$steps" = "create flush rename flush-folder" ] || { echo "FAILED: the steps are: $steps" >&2 && exit 1; }
