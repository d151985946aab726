/* Private to the explanation: growing its tree. */
#pragma once

#include "cause/explanation.h"

struct tree {
	const struct model *model;
	struct node *root;
	size_t nodes;
};

void tree_start(struct tree *tree, const struct model *model);
void tree_add(struct tree *tree, const struct piece *piece);
void node_sort(struct node *node);
void node_free(void *pointer);

static inline void example_offer(struct example *longest, const struct piece *piece)
{
	if (range_ns(piece->range) > range_ns(longest->range))
		*longest = (struct example){ piece->range, piece->chain[piece->depth].task,
					     piece->holder, piece->cpu, piece->depth };
}
