/* The task was in a frozen cgroup. What the task that froze it did meanwhile is not the cause. */
#include "cause/common/ending.h"
#include "cause/words.h"

enum {
	BY_TASK,
	BY_UNKNOWN
};

enum {
	FREEZE,
	THAW
};

/* Both come for each cgroup of the subtree, before its tasks are woken. Cgroup v1 has neither. */
static const struct kind_event events[] = {
	[FREEZE] = { { "cgroup:cgroup_freeze",
		       EVENT_EXTRA,
		       0,
		       { FIELD_STRING("path") },
		       { "%* path=%0" } } },
	[THAW] = { { "cgroup:cgroup_unfreeze",
		     EVENT_EXTRA,
		     0,
		     { FIELD_STRING("path") },
		     { "%* path=%0" } } },
};

struct log {
	GHashTable
		*freezers; /* a cgroup's name_id -> struct steps of who froze it; 0 once thawed */
	GHashTable *thaws; /* task_id -> struct steps of the cgroups that it thawed */
};

static void free_steps(void *steps)
{
	steps_clear(steps);
	g_free(steps);
}

static void *create(G_GNUC_UNUSED const struct facts *facts)
{
	struct log *log = g_new(struct log, 1);

	log->freezers = g_hash_table_new_full(NULL, NULL, NULL, free_steps);
	log->thaws = g_hash_table_new_full(NULL, NULL, NULL, free_steps);
	return log;
}

static void destroy(void *pointer)
{
	struct log *log = pointer;

	g_hash_table_unref(log->freezers);
	g_hash_table_unref(log->thaws);
	g_free(log);
}

static void add_step(GHashTable *table, uint32_t key, uint64_t time_ns, uint32_t value)
{
	if (!g_hash_table_contains(table, GUINT_TO_POINTER(key)))
		g_hash_table_insert(table, GUINT_TO_POINTER(key), g_new0(struct steps, 1));
	steps_add(g_hash_table_lookup(table, GUINT_TO_POINTER(key)), time_ns, value);
}

static void on_event(void *pointer, int row, const struct event *event, task_id task)
{
	struct log *log = pointer;
	name_id cgroup = extra_value(event, 0);

	add_step(log->freezers, cgroup, event->time_ns, row == FREEZE ? task : NO_TASK);
	if (row == THAW && task > IDLE_TASK)
		add_step(log->thaws, task, event->time_ns, cgroup);
}

static bool is_present(const void *log, const struct model *model)
{
	return g_hash_table_size(((const struct log *)log)->freezers) || has_stacks(NULL, model);
}

/* The cgroup that the task which ended a sleep had last thawed in it; or NO_NAME. */
static name_id thawed_by_waker(const struct log *log, const struct wait *wait)
{
	const struct steps *thaws =
		g_hash_table_lookup(log->thaws, GUINT_TO_POINTER(wait->waker.task));
	uint32_t count = thaws ? steps_before(thaws, wait->link->slice.end_ns + 1) : 0;

	return count && steps_time(thaws, count - 1) >= wait->link->slice.start_ns
		       ? thaws->at[count - 1].value
		       : NO_NAME;
}

/* Who had frozen a cgroup when a sleep began; NO_TASK if nobody is known to have. */
static task_id freezer_of(const struct log *log, name_id cgroup, const struct wait *wait)
{
	const struct steps *steps = g_hash_table_lookup(log->freezers, GUINT_TO_POINTER(cgroup));

	return steps ? steps_value(steps, wait->link->slice.start_ns) : NO_TASK;
}

static bool classify(const void *pointer, const struct wait *wait, struct claim *claim)
{
	const struct log *log = pointer;
	const struct blocked *blocked = blocked_in(wait);
	enum wait_site site = site_of_wait(blocked);

	if (blocked ? site != SITE_FROZEN && site != SITE_STOPPED_OR_FROZEN
		    : wait->situation != WHEN_SLEEPING || !g_hash_table_size(log->freezers))
		return false;

	name_id thawed = thawed_by_waker(log, wait);
	name_id own = wait_log_cgroup(wait->model->cause_logs->waits, wait->link->task,
				      wait->link->slice.start_ns);
	name_id cgroup = thawed ?: own;
	task_id freezer = freezer_of(log, cgroup, wait);

	/* Without a stack, the task must be in the cgroup and sleep from the freeze to the thaw. */
	if (!blocked && (freezer == NO_TASK || thawed != own))
		return false;
	if (site == SITE_STOPPED_OR_FROZEN && freezer == NO_TASK && thawed == NO_NAME)
		return false;
	claim->object = (freezer != NO_TASK || thawed != NO_NAME) && cgroup <= MAX_OBJECT
				? cgroup
				: NO_OBJECT;
	claim->task = freezer > IDLE_TASK ? model_owner(wait->model, freezer) : NO_TASK;
	claim->mechanism = claim->task ? BY_TASK : BY_UNKNOWN;
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	const char *cgroup = cause_object_name(diagnosis->model, key);
	g_autofree char *victim = diagnosis_victim(diagnosis);
	g_autofree char *freezer = diagnosis_culprit(diagnosis);

	if (cause_mechanism(key) == &cause_kind_of(key)->mechanisms[BY_TASK])
		diagnosis_advise(diagnosis, "do_not_freeze",
				 "Keep %s from freezing %s, or move %s out of it.", freezer,
				 cgroup ?: "the cgroup", victim);
	else
		diagnosis_advise(diagnosis, "do_not_freeze",
				 "Find what freezes %s: a paused container, a checkpoint or a "
				 "suspend of the machine.",
				 victim);
}

const struct cause_kind frozen_kind = {
	.name = "frozen",
	.mechanisms = { [BY_TASK] = { .name = "frozen",
				      .family = CAUSE_SLEEP,
				      .label = "frozen by {task}",
				      .clause = "frozen[ in the cgroup {object}] by {task}" },
			[BY_UNKNOWN] = { .name = "frozen",
					 .family = CAUSE_SLEEP,
					 .label = "frozen",
					 .clause = "frozen[ in the cgroup {object}]" } },
	.imposed = true,
	.events = events,
	.event_count = G_N_ELEMENTS(events),
	.create = create,
	.on_event = on_event,
	.destroy = destroy,
	.is_present = is_present,
	.situations = ASK_ASLEEP,
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
