#!/bin/sh
# Writes the samples of one release. Copy the last release's folder, and run this in the copy with the new `cinch` on
# the path. The samples of a release never change afterwards.
set -eu
rm -rf samples _build
mkdir samples
CINCH_PROFILE_DIR=samples cinch run --record-profile > samples/output.txt
CINCH_PROFILE_DIR=samples cinch profile show --json --top 1000 > samples/profile.json
cd geometry
cinch prove src/Geometry.cinch --certificate ../samples/certificate.smt2
cinch iface src/Geometry.cinch > ../samples/interface.txt
cinch build src/Geometry.cinch --target x86-64-v3 -o _build/geometry.o
objcopy --dump-section .cinch.manifest=../samples/manifest.json _build/geometry.o
rm -r _build ../_build
