#!/usr/bin/env bash
# Runs voxwalk-shader, the first argument, with no display: on the built-in scene, and on the file that is the second.
set -euo pipefail
fail() { echo "FAILED: $*" >&2 && exit 1; }
unset DISPLAY WAYLAND_DISPLAY

rm -f ./*-before.png ./*-after.png
said=$("$1" --size 320x180 -o scene)
read -r _ sent _ all _ < <(grep Uploaded <<<"$said")
[ "$sent" -gt 0 ] || fail "the edit sends nothing"
[ "$sent" -lt $((all / 5)) ] || fail "the edit sends $sent of $all bytes"
"$1" "$2" --size 64x64 -o file
for name in scene file; do
    [[ -s $name-before.png && -s $name-after.png ]] || fail "there are no pictures of the $name"
done
! cmp --quiet scene-before.png scene-after.png || fail "the edit does not show"
! "$1" missing.vox 2>/dev/null || fail "a missing file is no error"
