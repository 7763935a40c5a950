#!/usr/bin/env bash
# Drives voxwalk-view, the first argument, with real input events on an X server of its own. Leaves a screenshot of each
# step in the working folder, as an .xwd file.
set -euo pipefail
for tool in xvfb-run xdotool xwd; do
    command -v "$tool" >/dev/null || { echo "Skipped: $tool is not installed" && exit 77; }
done
fail() { echo "FAILED: $*" >&2 && exit 1; }
program=$1
if [ "${2-}" != --inside ]; then
    said=$(env -u DISPLAY -u WAYLAND_DISPLAY -u XDG_RUNTIME_DIR timeout 120 "$program" 2>&1) || true
    [[ $said == *'there is no display'* ]] || fail "with no display it says: $said"
    exec xvfb-run -a -s '-screen 0 480x270x24 -noreset' "$0" "$program" --inside
fi

# start [ARGUMENT...]: opens the viewer.
start() {
    SDL_VIDEODRIVER=x11 SDL_FRAMEBUFFER_ACCELERATION=0 "$program" --size 320x180 --samples 2 "$@" >/dev/null &
    viewer=$!
    window=$(timeout 120 xdotool search --sync --onlyvisible --name 'voxwalk-view: ')
    xdotool windowfocus "$window"
}
trap 'kill -KILL $viewer 2>/dev/null || true' EXIT

# eventually COMMAND...: waits for it to succeed.
eventually() {
    for _ in $(seq 600); do
        ! "$@" || return 0
        sleep 0.1
    done
    fail "this never came true: $*"
}

isAsking() { [[ $(xdotool getwindowname "$window") == *'Save the edits to scene.vxw?'* ]]; }

# quit_and_answer KEY: asks to close, and answers the question with that key.
quit_and_answer() {
    xdotool key Escape
    eventually isAsking
    shoot question >/dev/null
    xdotool key "$1"
}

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

rm -f scene.vxw scene-2.vxw
start
settle start
before=$(cells)
xdotool mousemove --window "$window" 120 150 click 3
settle place
[ "$(cells)" -eq $((before + 1)) ] || fail "a right click places no block"
xdotool click 1
settle remove
[ "$(cells)" -eq "$before" ] || fail "a left click removes no block"
xdotool key ctrl+z
settle undo
[ "$(cells)" -eq $((before + 1)) ] || fail "undo does not bring the block back"
xdotool key ctrl+y
settle redo
[ "$(cells)" -eq "$before" ] || fail "redo does not remove it again"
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
xdotool mousemove --window "$window" 200 190 click 3
settle edit
quit_and_answer Escape
[ ! -e scene.vxw ] || fail "cancelling saves"
quit_and_answer y
wait $viewer

start scene.vxw
settle reopen
[ "$(cells)" -eq $((before + 1)) ] || fail "closing loses the edits"
saved=$(cksum <scene.vxw)
xdotool mousemove --window "$window" 160 100 click 3
settle again
xdotool key ctrl+s
isSavedAgain() { [ "$(cksum <scene.vxw)" != "$saved" ]; }
eventually isSavedAgain
saved=$(cksum <scene.vxw)
xdotool click 1
settle last
quit_and_answer n
wait $viewer
! isSavedAgain || fail "discarding saves"

start scene.vxw
xdotool key Escape # with nothing unsaved, it does not ask
wait $viewer
