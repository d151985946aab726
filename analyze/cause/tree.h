/* Private to the explanation: growing its tree. */
#pragma once

#include "base/places.h"
#include "cause/explanation.h"

struct tree {
	unsigned int depth; /* how many wakers it shows; with 0, a sleep has no children at all */
	bool left_out;	    /* it has had no room for a waker */
	struct node *root, *own_states[STATES];
	struct places places;
	GPtrArray *nodes; /* by place */
};

void tree_start(struct tree *tree, unsigned int depth);
void tree_add(struct tree *tree, const struct piece *piece);

/* Adds a tree of later pieces, whatever its size, and frees it. */
void tree_absorb(struct tree *tree, struct tree *later);

/* Gives the root, with every node summed and sorted. */
struct node *tree_finish(struct tree *tree);
void node_free(void *pointer);
