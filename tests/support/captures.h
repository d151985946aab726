/* What the tests of the readers share. */
#pragma once

#include "base/warnings.h"
#include "tests/support/stream.h"
#include "tests/support/synth.h"
#include "tests/support/test.h"

/* The paths of the .dat and .txt files under a folder, sorted. */
GPtrArray *captures_under(const char *folder);

GString *file_contents(const char *path);

/* Saves it in the scratch folder, over the one before. The path stays valid. */
const char *saved(struct synth *synth);

/* Damages a few bytes, in one of the ways that disks, networks and editors do. */
void mutate(GString *bytes, GRand *random);

/* These fail the test if the stream ended in an error; the last, if it did not. */
void assert_listing(const struct stream *stream, const char *expected);
const char *warning_of(const struct stream *stream, const char *code);
void assert_refused(const struct stream *stream, const char *part);
