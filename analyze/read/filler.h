/* From the values that an event's type lists to a struct event. */
#pragma once

#include "read/types.h"

/* A filler takes each CPU's events in their order. */
struct filler *filler_new(struct names *names);
void filler_free(struct filler *filler);

/* Sets the kind and the details of an event whose `tid` and `cpu` are set. */
void filler_fill(struct filler *filler, struct event *event, const struct typed_name *name,
		 const int64_t *values);
