/* Private to interval/: makes a group. */
#pragma once

#include "interval/selection.h"

struct group *group_new(enum group_kind kind, const char *from, const char *to);

/* A group with no intervals, and with what names the other and says where it is in a loop. */
struct group *group_like(const struct group *other);

void group_free(void *group);

/* Sorts the intervals, once all are added, and sets all other fields of the group. */
void group_finish(struct group *group, const struct model *model, uint64_t slower_than_ns);

/* group_finish() for each, side by side. */
void groups_finish(GPtrArray *groups, const struct model *model, uint64_t slower_than_ns);

/* After group_finish(): moves those of `unfinished` that are to be listed into `intervals`. */
void group_list_open(struct group *group);
