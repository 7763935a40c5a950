#!/usr/bin/env bash
# Runs voxwalk-render, the first argument, as a user would.
set -euo pipefail
render=$1
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

fail() { echo "FAILED: $*" >&2 && exit 1; }
binvox() { printf '#binvox 1\ndim 2 2 2\ntranslate 0 0 0\nscale 2\ndata\n%b' "$1"; }
binvox '\x01\x05\x00\x03' >model.binvox
binvox '\x00\x08' >empty.binvox
binvox '\x01\x05' >cut.binvox
echo "no voxels here" >foreign.vox

"$render" model.binvox --size 64x48 --threads 1 -o one.png --depth depth.pfm >said
"$render" model.binvox --size 64x48 --threads 2 -o two.png
cmp one.png two.png
grep -q '2x2x2, 5 cells' said || fail "the size and the cells are not printed"
[ "$(wc -c <depth.pfm)" -eq $((14 + 64 * 48 * 4)) ] || fail "the depth file has the wrong size"

for option in '--samples 2' '--from -1,1,1' '--eye 5,4,6' '--up z' '--fov 80' --orthographic '--magnification 4' \
    '--sun -1,2,3:ff8000:0.5:0.1' '--light 3,4,5 --light -3,4,5:00ff00' '--ambient 000000' '--background #ffffff' \
    --transparent; do
    read -ra words <<<"$option"
    "$render" "${words[@]}" model.binvox --size 64x48 -o other.png >/dev/null
    ! cmp -s one.png other.png || fail "$option changes nothing"
done

"$render" model.binvox --size 010x010 --samples 010 -o other.png >said
grep -q '10x10, 10 samples' said || fail "010 is not ten"

cp one.png kept.png
if (trap '' XFSZ && ulimit -f 1 && "$render" model.binvox --size 640x480 -o kept.png >/dev/null 2>&1); then
    fail "a picture that does not fit is accepted"
fi
cmp one.png kept.png

"$render" empty.binvox --size 8x8 -o empty.png >said
grep -q 'only the background' said || fail "an empty file is not called empty"

# refuses WORD ARGUMENT...: the run fails, says WORD, and writes no picture.
refuses() {
    if "$render" "${@:2}" 2>said >/dev/null; then fail "${*:2} is accepted"; fi
    grep -qF -e "$1" said || fail "${*:2} gives: $(cat said)"
    [ ! -e demo.png ] || fail "${*:2} leaves a picture"
}
for file in missing.vox cut.binvox foreign.vox; do
    refuses "$file" "$file"
    [ "$(wc -l <said)" -eq 1 ] || fail "$file gives more than one line"
done
# The paths are checked before the model is even read.
refuses nowhere/out.png missing.vox -o nowhere/out.png
refuses nowhere/out.pfm missing.vox --depth nowhere/out.pfm
(ulimit -v 200000 && refuses 'not enough memory' model.binvox --size 16000x16000)
(ulimit -v 200000 && ulimit -S -s 400000 && refuses 'cannot start another thread' model.binvox --size 8x8)
for option in --size=0x4 --size=64 --size=axb --threads=0 --samples=0x10 \
    --samples=-1 --fov=180 --eye=1,2 --eye=1,nan,2 --eye=1,1,1 \
    --from=0,0,0 --sun=0,0,0 --sun= --light=1,2,3:red --ambient=12 --up=w --output=model.binvox --depth=a.png --unknown; do
    refuses "${option%=*}" model.binvox "$option"
done
