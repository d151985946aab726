/* What the readers of all formats share. Their errors do not name the file. */
#pragma once

#include "base/bytes.h"
#include "trace/capture_options.h"
#include "trace/facts.h"

struct read_request {
	const struct capture_options *options;
	struct facts *facts;
	event_sink *sink;
	void *context;
	const char *operand; /* the file as a word of the command that a refusal suggests */
};

#define UNNAMED_OPERAND "FILE"

/* Whether a buffer's name, empty for the top one, is what capture_options.instance asks for. */
static inline bool is_instance(struct slice name, const char *wanted)
{
	return !wanted || slice_is(name, wanted) || (!name.size && !strcmp(wanted, "top"));
}

/* The warnings that readers of any format give. Each does nothing for a count of 0. */
void warn_of_inversions(struct facts *facts, uint64_t count, uint64_t worst_ns);
void warn_of_duplicates(struct facts *facts, uint64_t count);
void warn_of_wrap(struct facts *facts, uint64_t cpus, uint64_t overwritten, uint64_t whole_from_ns);

/* Fills in facts->notes from facts->attachments, and gives the warnings that the notes call for. */
void read_notes(struct facts *facts);

/* Two of its warnings, for an export that tells these things in another way. */
void warn_of_probe_gaps(struct facts *facts);
void warn_of_incomplete_source(struct facts *facts, bool is_incomplete);

/* Appends to facts->cpus each CPU whose flag is set. `traced` has LIMIT_CPUS flags. */
void list_cpus(struct facts *facts, const bool *traced);

#define SECONDS_FORMAT "%" PRIu64 ".%06" PRIu64
#define SECONDS(ns) (ns) / NS_PER_S, (ns) % NS_PER_S / NS_PER_US
