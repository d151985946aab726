#include "cause/tree.h"

#include "base/search.h"

/* Past this many nodes no new waker is added, which bounds a storm of wake-ups among many tasks. */
#define TREE_NODES 20000

void node_free(void *pointer)
{
	struct node *node = pointer;

	g_clear_pointer(&node->children, g_ptr_array_unref);
	g_free(node);
}

void tree_start(struct tree *tree, unsigned int depth)
{
	*tree = (struct tree){ depth, .root = g_new(struct node, 1), .nodes = g_ptr_array_new() };
	*tree->root = (struct node){ .type = NODE_TASK, .id = NO_TASK, .place = NO_PLACE };
}

/* Adds a node that is looked up under `under`: its parent or, for a waker's state, the sleep. */
static struct node *add(struct tree *tree, const struct node *under, uint32_t key,
			struct node *parent, enum node_type type, uint64_t id)
{
	struct node *node = g_new(struct node, 1);
	uint32_t place = index_map_add(&tree->places, (uint64_t)under->place << 32 | key);

	*node = (struct node){ .type = type, .id = id, .place = place };
	g_ptr_array_add(tree->nodes, node);
	if (!parent->children)
		parent->children = g_ptr_array_new_with_free_func(node_free);
	g_ptr_array_add(parent->children, node);
	return node;
}

struct node *tree_add_own_state(struct tree *tree, enum state state)
{
	return tree->own_states[state] = add(tree, tree->root, STATE_KEY(NO_TASK, state),
					     tree->root, NODE_STATE, state);
}

struct node *tree_add_cause(struct tree *tree, struct node *state, cause_key key)
{
	return add(tree, state, tree_cause_key(tree, key), state, NODE_CAUSE, key);
}

static struct node *add_waker_state(struct tree *tree, struct node *sleep, task_id owner,
				    enum state state)
{
	struct node *waker = tree_find(tree, sleep, WAKER_KEY(owner));

	if (!waker)
		waker = add(tree, sleep, WAKER_KEY(owner), sleep, NODE_TASK, owner);
	return add(tree, sleep, STATE_KEY(owner, state), waker, NODE_STATE, state);
}

struct node *tree_add_waker(struct tree *tree, struct node *sleep, const struct link *link)
{
	if (tree->nodes->len <= TREE_NODES || tree_find(tree, sleep, WAKER_KEY(link->owner)))
		return add_waker_state(tree, sleep, link->owner, link->state);
	tree->left_out = true;
	return NULL;
}

static void merge_node(struct tree *tree, struct node *node, const struct node *later)
{
	const struct node *child, *state;

	if (later->ns)
		node_add_time(node, later->ns, later->cpu);
	node->times += later->times;
	example_merge(&node->longest, &later->longest);
	for (size_t i = 0; (child = node_child(later, i)); i++) {
		if (child->type == NODE_CAUSE)
			merge_node(tree, tree_cause(tree, node, child->id), child);
		for (size_t k = 0; child->type == NODE_TASK && (state = node_child(child, k));
		     k++) {
			struct node *own = tree_find(tree, node, STATE_KEY(child->id, state->id));

			merge_node(tree,
				   own ? own : add_waker_state(tree, node, child->id, state->id),
				   state);
		}
	}
}

static struct node *take_root(struct tree *tree)
{
	index_map_clear(&tree->places);
	index_map_clear(&tree->numbers);
	g_clear_pointer(&tree->nodes, g_ptr_array_unref);
	return g_steal_pointer(&tree->root);
}

void tree_clear(struct tree *tree)
{
	if (tree->root)
		node_free(take_root(tree));
}

void tree_merge(struct tree *tree, const struct tree *later)
{
	const struct node *state;

	for (size_t i = 0; (state = node_child(later->root, i)); i++)
		merge_node(tree, tree_own_state(tree, state->id), state);
}

bool tree_has_room_for(const struct tree *tree, const struct tree *later)
{
	return tree->nodes->len + later->nodes->len <= TREE_NODES;
}

static int in_order(const void *a, const void *b)
{
	const struct node *x = *(struct node *const *)a, *y = *(struct node *const *)b;

	if (x->type == NODE_STATE) /* unknown last */
		return (int)((x->id + STATES - 1) % STATES) - (int)((y->id + STATES - 1) % STATES);
	return COMPARE(y->ns, x->ns) ?: COMPARE(x->id, y->id);
}

static void sum_up(struct node *node)
{
	if (!node->children)
		return;
	for (size_t i = 0; i < node->children->len; i++) {
		struct node *child = g_ptr_array_index(node->children, i);

		sum_up(child);
		node_add_time(node, child->ns, child->cpu);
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
