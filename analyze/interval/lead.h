/* Private to interval/: chooses the group that a report leads with. */
#pragma once

#include "interval/selection.h"

/*
 * The index of the group that lost most time, or else took most; 0 if there are none. A loop's way
 * back leads only if there is no other group. A request's jobs may lead in its place.
 */
size_t lead_choose(const struct selection *selection);
