#include "cause/kept_segments.h"

#include <string.h>

/* In segments of 32 bytes. A search is linear, so one task keeps few. */
#define LEAST_ROOM 8
#define MOST_ROOM 1024

struct covering {
	struct kept_segments *kept;
	struct kept_task *task;
	uint64_t needed_from_ns;
};

static void task_free(void *pointer)
{
	struct kept_task *task = pointer;

	g_free(task->segments);
	g_free(task);
}

void kept_segments_init(struct kept_segments *kept, struct query_cursor *cursor)
{
	*kept = (struct kept_segments){ cursor,
					g_new0(struct kept_task *, cursor->model->task_count),
					.tasks = g_ptr_array_new_with_free_func(task_free),
					.keys = g_array_new(FALSE, FALSE, sizeof(cause_key)) };
}

void kept_segments_clear(struct kept_segments *kept)
{
	g_free(kept->by_task);
	index_map_clear(&kept->key_numbers);
	g_ptr_array_unref(kept->tasks);
	g_array_unref(kept->keys);
}

void kept_segments_drop(struct kept_segments *kept)
{
	for (size_t i = 0; i < kept->tasks->len; i++)
		kept->by_task[((struct kept_task *)kept->tasks->pdata[i])->task] = NULL;
	g_ptr_array_set_size(kept->tasks, 0);
	kept->room = 0;
}

struct kept_task *kept_task(struct kept_segments *kept, task_id task)
{
	if (G_UNLIKELY(!kept->by_task[task])) {
		const struct task *known = kept->cursor->model->tasks[task];
		struct kept_task *added = kept->by_task[task] = g_new0(struct kept_task, 1);

		added->task = task;
		added->born_ns = known->parent != NO_TASK ? known->born_ns : 0;
		g_ptr_array_add(kept->tasks, added);
		kept->room += 2; /* the size of `added` */
	}
	return kept->by_task[task];
}

static inline uint32_t number_of(struct kept_segments *kept, cause_key key)
{
	uint32_t number = index_map_get(&kept->key_numbers, key);

	if (G_UNLIKELY(number == kept->keys->len))
		g_array_append_val(kept->keys, key);
	return number;
}

/* Drops the segments before the range that is asked for, and grows the list if it is half full. */
G_GNUC_NO_INLINE static void make_room(const struct covering *covering)
{
	struct kept_task *task = covering->task;
	uint32_t old = 0;

	while (old < task->count && task->segments[old].end_ns <= covering->needed_from_ns)
		task->range.start_ns = task->segments[old++].end_ns;
	task->count -= old;
	task->found = 0;
	if (old)
		memmove(task->segments, task->segments + old,
			task->count * sizeof(*task->segments));
	if (task->count < task->room / 2 || task->room == MOST_ROOM)
		return;

	uint32_t more = MAX(task->room, LEAST_ROOM);

	task->room += more;
	covering->kept->room += more;
	task->segments = g_renew(struct kept_segment, task->segments, task->room);
}

static bool ends_not_kept(const struct kept_task *task)
{
	return task->count && task->segments[task->count - 1].key == NOT_KEPT;
}

/* A full list gives up its last segment. */
static void leave_to_chain(const struct covering *covering, uint64_t end_ns)
{
	struct kept_task *task = covering->task;

	if (task->count == task->room)
		make_room(covering);
	if (!ends_not_kept(task) && task->count < task->room)
		task->count++;
	task->segments[task->count - 1] = (struct kept_segment){ end_ns, .key = NOT_KEPT };
}

/* The next segment, to be filled in; NULL if the list is full. */
static inline struct kept_segment *append(const struct covering *covering, uint64_t end_ns)
{
	struct kept_task *task = covering->task;

	if (G_UNLIKELY(task->count == task->room))
		make_room(covering);
	if (G_UNLIKELY(task->count == task->room)) {
		leave_to_chain(covering, end_ns);
		return NULL;
	}
	task->segments[task->count].end_ns = end_ns;
	return &task->segments[task->count++];
}

static void keep_segment(void *context, const struct segment *segment)
{
	const struct covering *covering = context;
	const struct link *link = &segment->chain[1];
	struct kept_segments *kept = covering->kept;
	bool waits = segment->unfollowed != NO_TASK;

	/*
	 * Behind a real-time task there may be an inversion. A task that runs while it waits has
	 * its segments cut at interrupts, which those of the next task are not.
	 */
	if (G_UNLIKELY(waits && (link->prio < NORMAL_PRIO_FROM || !state_is_asleep(link->state)))) {
		leave_to_chain(covering, segment->range.end_ns);
		return;
	}

	struct kept_segment *it = append(covering, segment->range.end_ns);
	cause_key key = segment_end(segment), last_key = segment->cause | KEY_FOLLOWED;

	if (!it)
		return;
	it->next = waits ? kept_task(kept, segment->unfollowed) : NULL;
	it->last_key = number_of(kept, last_key);
	it->key = waits ? KEPT_WAIT : key == last_key ? it->last_key : number_of(kept, key);
	it->holder = segment->holder;
	it->cpu = segment->cpu;
}

static void keep_turns(void *context, const struct link *link, const struct step *turns,
		       struct range range)
{
	struct kept_segment *it = append(context, range.end_ns);

	if (it)
		*it = (struct kept_segment){ range.end_ns, .turns = turns, .key = KEPT_TURNS,
					     .cpu = link->cpu };
}

static void leave_long_walk(void *context, G_GNUC_UNUSED const struct long_walk *walk,
			    struct range range)
{
	leave_to_chain(context, range.end_ns);
}

static bool is_same_at_any_depth(const struct kept_segment *segment)
{
	return segment->key == KEPT_TURNS ||
	       (segment->key == segment->last_key && segment->key != NOT_KEPT);
}

void kept_task_cover(struct kept_segments *kept, struct kept_task *task, struct range range,
		     cause_key via)
{
	struct covering covering = { kept, task, range.start_ns };
	struct chain_walk walk = { kept->cursor,
				   keep_segment,
				   &covering,
				   .long_walk_links = 2,
				   .visit_long_walk = leave_long_walk,
				   .visit_turns = keep_turns };
	struct range missing = { task->range.end_ns, range.end_ns };

	if (range.start_ns < task->range.start_ns || range.start_ns > task->range.end_ns ||
	    task->has_via != (via != NO_CAUSE)) {
		task->count = 0;
		task->has_via = via != NO_CAUSE;
		task->range.start_ns = missing.start_ns = range.start_ns;
	} else if (task->count && !ends_not_kept(task)) {
		/* The last segment was cut at the end of the range that was asked for then. */
		task->count--;
		missing.start_ns =
			task->count ? task->segments[task->count - 1].end_ns : task->range.start_ns;
	}
	chain_follow_alone(&walk, via, task->task, missing);
	task->range.end_ns = range.end_ns;
	task->found = MIN(task->found, task->count - 1);
	for (task->tail = task->count;
	     task->tail > 1 && is_same_at_any_depth(&task->segments[task->tail - 1]);)
		task->tail--;
}
