/* Private to the selection: making a group. */
#pragma once

#include "interval/selection.h"

struct group *group_new(enum group_kind kind, const char *from, const char *to);
void group_free(void *group);

/* Once its intervals are in: orders them, and works out all the other fields. */
void group_finish(struct group *group, const struct model *model, uint64_t slower_than_ns);
