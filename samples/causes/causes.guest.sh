#!/bin/sh
# Records the four stories of causes.c; `make guest-samples` runs this in a guest.
set -eu
for story in hog chain timer work; do
	cpftrace record -o "samples/causes/$story.dat" -- build/samples/causes/causes "$story"
done
