/* The segments of some intervals, summed: by cause, and as a tree of who waited for whom. */
#pragma once

#include "cause/preemptions.h"
#include "interval/budget.h"

/*
 * Time with one reason. If the thread's own wait has a mechanism and object (`via`), all that
 * was found by following it is one cause, so that eight holders of one lock add up.
 */
struct cause {
	cause_key key; /* where the chain ends: the largest task of the largest mechanism */
	cause_key via; /* or NO_CAUSE */
	uint64_t ns;
	uint64_t other_ends_ns; /* the part whose chain ends in another mechanism than `key` */
	uint64_t inversion_ns;	/* the part that was a priority inversion */
	struct example longest; /* of the segments that end in `key` */

	/* With a `via`: bit owner % 64 for each first task followed to the mechanism of `key`. */
	uint64_t followed_bits;
};

/* The key under which a cause adds up. */
static inline cause_key cause_reason(const struct cause *cause)
{
	return cause->via ?: cause->key;
}

/* How the interval's own thread lost the time; NO_CAUSE if only the end of its chain is known. */
static inline cause_key cause_own_wait(const struct cause *cause)
{
	return cause->key & KEY_FOLLOWED ? cause->via : cause_reason(cause);
}

/* The JSON's `kind` of a summed cause. */
static inline enum cause_family cause_total_family(const struct cause *cause)
{
	return cause_family(cause_kind_of(cause_reason(cause))->without_thread ? cause_reason(cause)
									       : cause->key);
}

enum node_type {
	NODE_TASK,  /* the root, or a task that was followed: `id` is an owner */
	NODE_STATE, /* under a task: `id` is an enum state */
	NODE_CAUSE, /* under a state: `id` is a cause_key; a `via` has children of its own */
};

/*
 * Children add up to their parent, except under a running state, which leaves out plain work.
 * A wait for a CPU lists its holders with their interrupts included, as delayed_by does. Below
 * TREE_DEPTH wakers, a sleep lists the final causes.
 */
struct node {
	enum node_type type;
	uint64_t id;
	uint64_t ns;
	uint64_t times; /* separate stretches; exact only for a cause in a single interval */
	int cpu;	/* the only one involved, or UNKNOWN_CPU; of use only below a waker */
	struct example longest;
	GPtrArray *children; /* states in their order, others the largest first; may be NULL */

	/* Used while the tree grows. */
	uint64_t end_ns; /* of the latest segment */
	uint32_t place;
};

#define TREE_DEPTH 4

/* The intervals' budgets, summed, and who held the CPU while their threads waited for it. */
struct account {
	struct budget budget;
	GArray *delayed_by;  /* struct share by owner; adds up to the runnable time */
	uint64_t migrations; /* as in the explanation */
};

/* The account alone, which needs no chain to be followed. */
struct account account_of(const struct model *model, const struct interval *intervals,
			  size_t count);
void account_clear(struct account *account);
typedef struct account account;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(account, account_clear)

struct explanation {
	uint64_t intervals, total_ns;
	GArray *causes;	     /* struct cause, the largest first; they add up to total_ns */
	GArray *ends;	     /* the same time, with one struct cause for each `via` and `key` */
	uint64_t migrations; /* times that a thread went on running on another CPU */
	uint64_t leg_ns[LEG_STATES];

	struct account account;		 /* with EXPLAIN_ACCOUNT */
	struct node *tree;		 /* with EXPLAIN_TREE */
	struct preemptions *preemptions; /* with the tree of a single interval */
};

enum explain {
	EXPLAIN_TREE = 1 << 0,
	EXPLAIN_ACCOUNT = 1 << 1,

	/* Which intervals of a group. */
	EXPLAIN_COMPLETE = 1 << 2,
	EXPLAIN_INCOMPLETE = 1 << 3,
	EXPLAIN_ALL = EXPLAIN_COMPLETE | EXPLAIN_INCOMPLETE,
};

/* Each walks its intervals once, whatever is asked for. */
struct explanation *explain_group(const struct model *model, const struct group *group,
				  enum explain which);
struct explanation *explain_interval(const struct model *model, const struct interval *interval,
				     enum explain which);
void explanation_free(struct explanation *explanation);
DEFINE_AUTOPTR(explanation, explanation_free)

/* The same answers, for a series of calls whose intervals may overlap or share their waits. */
struct explanation *stretches_explain_group(struct stretches *stretches, const struct group *group,
					    enum explain which);
struct explanation *stretches_explain_interval(struct stretches *stretches,
					       const struct interval *interval, enum explain which);
struct account stretches_account(struct stretches *stretches, const struct interval *intervals,
				 size_t count);

static inline const struct cause *cause_at(const struct explanation *explanation, size_t index)
{
	return &g_array_index(explanation->causes, struct cause, index);
}

/* The time whose chains end in a family, or in a kind. With NO_TASK, whatever task they name. */
uint64_t explanation_family_ns(const struct explanation *explanation, enum cause_family family,
			       task_id task);
uint64_t explanation_kind_ns(const struct explanation *explanation, const struct cause_kind *kind);

/* Each gives NULL if there is no such child. */
const struct node *node_child(const struct node *node, size_t index);
const struct node *node_largest_child(const struct node *node);
const struct node *node_state(const struct node *task, enum state state);

/* The work function in which a kworker spent most of an example; NO_NAME if none is recorded. */
name_id example_work(const struct model *model, const struct example *example);

/* The largest cause; the thread's own work only if it is also what sets the interval apart. */
const struct cause *telling_cause(const struct group *group, const struct interval *interval,
				  const struct explanation *explanation);
