/* Which of a selection's groups a view lists. */
#pragma once

#include "interval/selection.h"

/* As selection_group(), but a chosen interval leaves only its own group, the first. */
static inline const struct group *shown_group(const struct selection *selection, size_t index)
{
	return index && selection->focus != ANY_INTERVAL ? NULL : selection_group(selection, index);
}
