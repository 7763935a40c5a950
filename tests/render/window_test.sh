#!/usr/bin/env bash
# Drives voxwalk-view, the first argument, with real input events on an X server of its own. Leaves a screenshot of each
# step in the working folder, as an .xwd file.
set -euo pipefail
for tool in xvfb-run xdotool xwd; do
    command -v "$tool" >/dev/null || { echo "Skipped: $tool is not installed" && exit 77; }
done
[ "${2-}" = --inside ] || exec xvfb-run -a -s '-screen 0 480x270x24' "$0" "$1" --inside

SDL_VIDEODRIVER=x11 SDL_FRAMEBUFFER_ACCELERATION=0 "$1" --size 320x180 --samples 2 >/dev/null &
viewer=$!
trap 'kill $viewer 2>/dev/null || true' EXIT
fail() { echo "FAILED: $*" >&2 && exit 1; }
window=$(timeout 120 xdotool search --sync --onlyvisible --name 'voxwalk-view: ')
xdotool windowfocus "$window"

cells() { xdotool getwindowname "$window" | cut -d' ' -f2; }

# shoot NAME: takes a screenshot, and prints a checksum of its pixels.
shoot() { xwd -silent -root -out "$1.xwd" && tail -c $((480 * 270 * 4)) "$1.xwd" | cksum; }

# settle NAME: waits for a finished picture that is not the last step's.
settle() {
    local now previous=
    for _ in $(seq 1200); do
        now=$(shoot "$1")
        if [[ $(xdotool getwindowname "$window") == *finished && $now == "$previous" && $now != "${picture-}" ]]; then
            picture=$now
            return
        fi
        previous=$now
        sleep 0.1
    done
    fail "no new picture came after: $1"
}

settle start
before=$(cells)
xdotool mousemove --window "$window" 120 150 click 3
settle place
[ "$(cells)" -eq $((before + 1)) ] || fail "a right click places no block"
xdotool click 1
settle remove
[ "$(cells)" -eq "$before" ] || fail "a left click removes no block"
xdotool key l
settle lamp
xdotool mousedown 1 mousemove_relative 30 5 mousemove_relative 40 5 mouseup 1
settle orbit
[ "$(cells)" -eq "$before" ] || fail "a drag edits the volume"
xdotool click --repeat 3 4
settle zoom
xdotool keydown w
for _ in $(seq 600); do
    [ "$(shoot fly)" = "$picture" ] || break
    sleep 0.1
done
xdotool keyup w
settle fly
xdotool windowsize "$window" 400 220
settle resize
xdotool key Escape
wait $viewer
