#include "cause/tree.h"

/* Past this many nodes no new waker is added, which bounds a storm of wake-ups among many tasks. */
#define TREE_NODES 20000

/* Under its parent, a node goes by its cause_key; or by these, which no cause_key equals. */
#define WAKER_KEY(party) TAGGED(party, 0x80)
#define STATE_KEY(party, state) TAGGED(party, 0x81 + (state))

void node_free(void *pointer)
{
	struct node *node = pointer;

	g_clear_pointer(&node->children, g_ptr_array_unref);
	g_free(node);
}

void tree_start(struct tree *tree, unsigned int depth)
{
	*tree = (struct tree){ depth, .root = g_new0(struct node, 1), .nodes = g_ptr_array_new() };
	*tree->root = (struct node){ .type = NODE_TASK, .id = NO_TASK, .place = NO_PLACE };
}

static inline struct node *find(const struct tree *tree, const struct node *under, uint32_t key)
{
	uint32_t place = places_find(&tree->places, (uint64_t)under->place << 32 | key);

	return place == NO_PLACE ? NULL : g_ptr_array_index(tree->nodes, place);
}

/* A node that is to be found under `under`, which is its parent or, for a state, the one above. */
static struct node *add(struct tree *tree, const struct node *under, uint32_t key,
			struct node *parent, enum node_type type, uint32_t id)
{
	struct node *node = g_new(struct node, 1);
	uint32_t place = places_add(&tree->places, (uint64_t)under->place << 32 | key);

	*node = (struct node){ .type = type, .id = id, .place = place };
	g_ptr_array_add(tree->nodes, node);
	if (!parent->children)
		parent->children = g_ptr_array_new_with_free_func(node_free);
	g_ptr_array_add(parent->children, node);
	return node;
}

static inline struct node *own_state(struct tree *tree, enum state state)
{
	if (G_UNLIKELY(!tree->own_states[state]))
		tree->own_states[state] = add(tree, tree->root, STATE_KEY(NO_TASK, state),
					      tree->root, NODE_STATE, state);
	return tree->own_states[state];
}

static struct node *add_waker_state(struct tree *tree, struct node *sleep, task_id party,
				    enum state state)
{
	struct node *waker = find(tree, sleep, WAKER_KEY(party));

	if (!waker)
		waker = add(tree, sleep, WAKER_KEY(party), sleep, NODE_TASK, party);
	return add(tree, sleep, STATE_KEY(party, state), waker, NODE_STATE, state);
}

/* The state of a sleep's waker; NULL if the tree has no room for the waker. */
static inline struct node *waker_state(struct tree *tree, struct node *sleep,
				       const struct link *link)
{
	struct node *state = find(tree, sleep, STATE_KEY(link->party, link->state));

	if (G_LIKELY(state))
		return state;
	if (tree->nodes->len <= TREE_NODES || find(tree, sleep, WAKER_KEY(link->party)))
		return add_waker_state(tree, sleep, link->party, link->state);
	tree->left_out = true;
	return NULL;
}

static inline struct node *cause_under(struct tree *tree, struct node *state, cause_key key)
{
	struct node *cause = find(tree, state, key);

	return G_LIKELY(cause) ? cause : add(tree, state, key, state, NODE_CAUSE, key);
}

static inline struct node *node_of(struct tree *tree, const struct piece *piece)
{
	struct node *state = own_state(tree, piece->chain[0].state);

	if (!tree->depth && state_is_asleep(state->id))
		return state;
	for (unsigned int depth = 1; depth <= piece->depth; depth++) {
		struct node *next = depth <= tree->depth
					    ? waker_state(tree, state, &piece->chain[depth])
					    : NULL;

		if (!next)
			return cause_under(tree, state, piece->held_by);
		state = next;
	}
	if (state->id == STATE_RUNNING)
		return piece->cause == piece->held_by ? state
						      : cause_under(tree, state, piece->cause);
	return state->id == STATE_UNKNOWN ? state : cause_under(tree, state, piece->held_by);
}

static inline void add_time(struct node *node, uint64_t ns, int cpu)
{
	if (node->cpu != cpu)
		node->cpu = node->ns ? UNKNOWN_CPU : cpu;
	node->ns += ns;
}

/* Only the deepest node counts a piece; tree_finish() gives it to those above. */
void tree_add(struct tree *tree, const struct piece *piece)
{
	struct node *node = node_of(tree, piece);

	add_time(node, piece_ns(piece), piece->cpu);
	node->times += node->end_ns != piece->range.start_ns;
	node->end_ns = piece->range.end_ns;
	example_offer(&node->longest, piece);
}

static void absorb_node(struct tree *tree, struct node *node, const struct node *later)
{
	const struct node *child, *state;

	if (later->ns)
		add_time(node, later->ns, later->cpu);
	node->times += later->times;
	example_merge(&node->longest, &later->longest);
	for (size_t i = 0; (child = node_child(later, i)); i++) {
		if (child->type == NODE_CAUSE)
			absorb_node(tree, cause_under(tree, node, child->id), child);
		for (size_t k = 0; (state = node_child(child, k)); k++) {
			struct node *own = find(tree, node, STATE_KEY(child->id, state->id));

			absorb_node(tree,
				    own ? own : add_waker_state(tree, node, child->id, state->id),
				    state);
		}
	}
}

static struct node *take_root(struct tree *tree)
{
	places_clear(&tree->places);
	g_clear_pointer(&tree->nodes, g_ptr_array_unref);
	return g_steal_pointer(&tree->root);
}

void tree_absorb(struct tree *tree, struct tree *later)
{
	const struct node *state;

	for (size_t i = 0; (state = node_child(later->root, i)); i++)
		absorb_node(tree, own_state(tree, state->id), state);
	node_free(take_root(later));
}

static int in_order(const void *a, const void *b)
{
	const struct node *x = *(struct node *const *)a, *y = *(struct node *const *)b;

	if (x->type == NODE_STATE) /* unknown last */
		return (int)((x->id + STATES - 1) % STATES) - (int)((y->id + STATES - 1) % STATES);
	return (x->ns < y->ns) - (x->ns > y->ns);
}

static void sum_up(struct node *node)
{
	if (!node->children)
		return;
	for (size_t i = 0; i < node->children->len; i++) {
		struct node *child = g_ptr_array_index(node->children, i);

		sum_up(child);
		add_time(node, child->ns, child->cpu);
		example_merge(&node->longest, &child->longest);
	}
	g_ptr_array_sort(node->children, in_order);
}

struct node *tree_finish(struct tree *tree)
{
	sum_up(tree->root);
	return take_root(tree);
}

const struct node *node_child(const struct node *node, size_t index)
{
	return node->children && index < node->children->len
		       ? g_ptr_array_index(node->children, index)
		       : NULL;
}

const struct node *node_largest_child(const struct node *node)
{
	const struct node *largest = NULL, *child;

	for (size_t i = 0; (child = node_child(node, i)); i++)
		if (!largest || child->ns > largest->ns)
			largest = child;
	return largest;
}

const struct node *node_state(const struct node *task, enum state state)
{
	const struct node *child;

	for (size_t i = 0; (child = node_child(task, i)); i++)
		if (child->id == state)
			break;
	return child;
}
