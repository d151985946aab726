#include "cause/tree.h"

#define FEW_CHILDREN 8

/* Past this many nodes no new waker is added, which bounds a storm of wake-ups among many tasks. */
#define TREE_NODES 20000

static struct node *node_new(struct tree *tree, enum node_type type, uint32_t id)
{
	struct node *node = g_new0(struct node, 1);

	*node = (struct node){ .type = type, .id = id };
	tree->nodes++;
	return node;
}

void node_free(void *pointer)
{
	struct node *node = pointer;

	g_clear_pointer(&node->children, g_ptr_array_unref);
	g_clear_pointer(&node->by_key, g_hash_table_unref);
	g_free(node);
}

void tree_start(struct tree *tree, const struct model *model)
{
	*tree = (struct tree){ .model = model };
	tree->root = node_new(tree, NODE_TASK, NO_TASK);
}

static void *key_of(enum node_type type, uint32_t id)
{
	return GUINT_TO_POINTER(id | (uint32_t)type << 30);
}

static inline struct node *find_child(struct node *parent, enum node_type type, uint32_t id)
{
	if (parent->recent && parent->recent->id == id && parent->recent->type == type)
		return parent->recent;
	if (parent->by_key)
		return g_hash_table_lookup(parent->by_key, key_of(type, id));
	for (size_t i = 0; parent->children && i < parent->children->len; i++) {
		struct node *child = g_ptr_array_index(parent->children, i);

		if (child->id == id && child->type == type)
			return child;
	}
	return NULL;
}

static struct node *add_child(struct tree *tree, struct node *parent, enum node_type type,
			      uint32_t id)
{
	struct node *child = node_new(tree, type, id);

	if (!parent->children)
		parent->children = g_ptr_array_new_with_free_func(node_free);
	g_ptr_array_add(parent->children, child);
	if (parent->children->len <= FEW_CHILDREN)
		return child;
	if (!parent->by_key)
		parent->by_key = g_hash_table_new(NULL, NULL);
	for (size_t i = g_hash_table_size(parent->by_key); i < parent->children->len; i++) {
		struct node *each = g_ptr_array_index(parent->children, i);

		g_hash_table_insert(parent->by_key, key_of(each->type, each->id), each);
	}
	return child;
}

static inline void count_piece(struct node *node, const struct piece *piece)
{
	if (node->cpu != piece->cpu)
		node->cpu = node->ns ? UNKNOWN_CPU : piece->cpu;
	node->times += node->end_ns != piece->range.start_ns;
	node->end_ns = piece->range.end_ns;
	node->ns += piece->weight * range_ns(piece->range);
	example_offer(&node->longest, piece);
}

static inline struct node *descend(struct tree *tree, struct node *parent, enum node_type type,
				   uint32_t id, const struct piece *piece)
{
	struct node *child = find_child(parent, type, id);

	parent->recent = child ? child : add_child(tree, parent, type, id);
	count_piece(parent->recent, piece);
	return parent->recent;
}

void tree_add(struct tree *tree, const struct piece *piece)
{
	struct node *node = descend(tree, tree->root, NODE_STATE, piece->chain[0].state, piece);

	tree->root->ns += piece->weight * range_ns(piece->range);
	for (unsigned int depth = 1; depth <= piece->depth; depth++) {
		task_id waker = tree->model->tasks[piece->chain[depth].task]->party;

		if (depth > TREE_DEPTH ||
		    (tree->nodes > TREE_NODES && !find_child(node, NODE_TASK, waker))) {
			descend(tree, node, NODE_CAUSE, piece->held_by, piece);
			return;
		}
		node = descend(tree, node, NODE_TASK, waker, piece);
		node = descend(tree, node, NODE_STATE, piece->chain[depth].state, piece);
	}
	if (node->id == STATE_RUNNING) {
		if (piece->cause != piece->held_by)
			descend(tree, node, NODE_CAUSE, piece->cause, piece);
	} else if (node->id != STATE_UNKNOWN) {
		descend(tree, node, NODE_CAUSE, piece->held_by, piece);
	}
}

static int in_order(const void *a, const void *b)
{
	const struct node *x = *(struct node *const *)a, *y = *(struct node *const *)b;

	if (x->type == NODE_STATE) /* unknown last */
		return (int)((x->id + STATES - 1) % STATES) - (int)((y->id + STATES - 1) % STATES);
	return (x->ns < y->ns) - (x->ns > y->ns);
}

void node_sort(struct node *node)
{
	if (!node->children)
		return;
	g_ptr_array_sort(node->children, in_order);
	for (size_t i = 0; i < node->children->len; i++)
		node_sort(g_ptr_array_index(node->children, i));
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
