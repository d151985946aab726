/*
 * Each thread has a path: its checkpoints since its start, less the rounds that it has finished. A
 * step to a checkpoint on the path closes a loop, and is its way back.
 */
#include "interval/loops.h"

#include "base/index_map.h"

struct transition {
	name_id from, to;
	bool forward, back;	 /* as seen by threads that start in the trace */
	bool returns;		 /* as seen by any thread */
	uint32_t sibling_plus_1; /* the next step with the same `from` */
};

/* A thread or a goroutine. */
struct walker {
	name_id *path;
	uint32_t length, room;
	uint32_t head_plus_1; /* the place on the path of its last return */
	bool entered;	      /* it starts in the trace */
};

struct loops {
	const struct model *model;
	GArray *steps;
	struct index_map step_indexes;
	struct index_map sources;	/* from a step's `from` to its place in `first_steps` */
	GArray *first_steps;		/* uint32_t: an index plus 1 */
	struct index_map walker_places; /* by walker_key() */
	GArray *walkers;
	bool has_loop, has_unentered_loop;
};

bool starts_in_trace(const struct model *model, task_id task)
{
	bool launched = range_ns(model->life) || model->marks_only;

	if (task == NO_TASK || model->marks_only)
		return launched;
	return model->tasks[task]->parent || model->tasks[task]->execed ||
	       (launched && task == model->root);
}

/* A goroutine's address takes at most 47 bits, and is never as small as a task's number. */
uint64_t walker_key(const struct model *model, const struct mark *mark)
{
	return mark->goroutine ? mark->id ^ (uint64_t)model->tasks[mark->task]->tgid << 42
			       : mark->task;
}

static uint64_t step_key(uint32_t from, uint32_t to)
{
	return (uint64_t)from << 32 | to;
}

static struct transition *step_at(const struct loops *loops, uint32_t index)
{
	return &g_array_index(loops->steps, struct transition, index);
}

static inline struct transition *add_step(struct loops *loops, name_id from, name_id to)
{
	uint32_t index = index_map_get(&loops->step_indexes, step_key(from, to));

	if (index < loops->steps->len)
		return step_at(loops, index);

	uint32_t source = index_map_get(&loops->sources, from);

	g_array_set_size(loops->first_steps, loops->sources.count);

	uint32_t *first = &g_array_index(loops->first_steps, uint32_t, source);
	struct transition step = { from, to, .sibling_plus_1 = *first };

	*first = index + 1;
	g_array_append_val(loops->steps, step);
	return step_at(loops, index);
}

#define PLACES_SCANNED 8 /* most paths are this short, and a scan is faster than a lookup */

/* Where each name last stood on each path, past PLACES_SCANNED. A place holds only while the path
 * has the name there. */
struct places {
	struct index_map indexes;
	GArray *places; /* uint32_t */
};

static uint32_t *kept_place(struct places *places, uint32_t walker, name_id name)
{
	uint32_t index = index_map_get(&places->indexes, step_key(walker, name));

	if (index == places->places->len)
		g_array_set_size(places->places, index + 1);
	return &g_array_index(places->places, uint32_t, index);
}

/* A name's place on a path; the path's length if it is not on it, where it is then kept. */
static uint32_t place_on(struct places *places, uint32_t number, const struct walker *walker,
			 name_id name)
{
	for (uint32_t i = 0; i < PLACES_SCANNED; i++)
		if (i == walker->length || walker->path[i] == name)
			return i;

	uint32_t *place = kept_place(places, number, name);

	if (*place >= walker->length || walker->path[*place] != name)
		*place = walker->length;
	return *place;
}

static void walk(struct loops *loops, struct places *places, const struct mark *mark)
{
	const struct model *model = loops->model;
	uint32_t number = index_map_get(&loops->walker_places, walker_key(model, mark));

	if (number == loops->walkers->len) {
		struct walker added = { .entered = starts_in_trace(
						model, mark->goroutine ? NO_TASK : mark->task) };

		g_array_append_val(loops->walkers, added);
	}

	struct walker *walker = &g_array_index(loops->walkers, struct walker, number);
	uint32_t place = place_on(places, number, walker, mark->name);
	bool returns = place < walker->length;

	if (walker->length) {
		struct transition *step =
			add_step(loops, walker->path[walker->length - 1], mark->name);
		bool back = returns && step->from != step->to;

		step->returns |= back;
		step->back |= walker->entered && back;
		step->forward |= walker->entered && !back;
		loops->has_loop |= returns;
		loops->has_unentered_loop |= back && !walker->entered;
	}
	if (place == walker->room) {
		walker->room = MAX(2 * place, PLACES_SCANNED / 2);
		walker->path = g_renew(name_id, walker->path, walker->room);
	}
	walker->path[place] = mark->name;
	walker->length = place + 1;
	walker->head_plus_1 = returns ? place + 1 : walker->head_plus_1;
}

static void walker_clear(void *walker)
{
	g_free(((struct walker *)walker)->path);
}

static const struct walker *walker_of(const struct loops *loops, const struct mark *mark)
{
	return &g_array_index(
		loops->walkers, struct walker,
		index_map_find(&loops->walker_places, walker_key(loops->model, mark)));
}

struct loops *loops_new(const struct model *model)
{
	struct loops *loops = g_new0(struct loops, 1);
	struct places places = { .places = g_array_new(FALSE, TRUE, sizeof(uint32_t)) };

	loops->model = model;
	loops->steps = g_array_new(FALSE, FALSE, sizeof(struct transition));
	loops->first_steps = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	loops->walkers = g_array_new(FALSE, FALSE, sizeof(struct walker));
	g_array_set_clear_func(loops->walkers, walker_clear);
	for (size_t i = 0; i < model->marks->len; i++)
		if (model_mark(model, i)->role == MARK_POINT)
			walk(loops, &places, model_mark(model, i));
	index_map_clear(&places.indexes);
	g_array_unref(places.places);
	return loops;
}

void loops_free(struct loops *loops)
{
	if (!loops)
		return;
	g_array_unref(loops->steps);
	g_array_unref(loops->first_steps);
	g_array_unref(loops->walkers);
	index_map_clear(&loops->step_indexes);
	index_map_clear(&loops->sources);
	index_map_clear(&loops->walker_places);
	g_free(loops);
}

static enum direction direction_of(const struct loops *loops, const struct transition *step)
{
	if (step->forward || step->from == step->to)
		return DIRECTION_FORWARD;
	if (step->back)
		return DIRECTION_BACK;
	return loops->has_unentered_loop ? DIRECTION_UNKNOWN : DIRECTION_FORWARD;
}

enum direction loops_direction(const struct loops *loops, name_id from, name_id to)
{
	return direction_of(
		loops, step_at(loops, index_map_find(&loops->step_indexes, step_key(from, to))));
}

static bool is_onward(const struct loops *loops, const struct transition *step)
{
	return step->from != step->to && direction_of(loops, step) != DIRECTION_BACK;
}

bool loops_has_step(const struct loops *loops, name_id from, name_id to)
{
	uint32_t index = index_map_find(&loops->step_indexes, step_key(from, to));

	return index != NO_PLACE && is_onward(loops, step_at(loops, index));
}

bool loops_ways_join(const struct loops *loops)
{
	g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 0; i < loops->steps->len; i++)
		if (is_onward(loops, step_at(loops, i)) &&
		    !g_hash_table_add(reached, GUINT_TO_POINTER(step_at(loops, i)->to)))
			return true;
	return false;
}

/* A trace too short for a whole round: "b a" may be the way back, and a the start of the work. */
static struct heading heading_without_loop(const struct loops *loops, const struct mark *last)
{
	const struct model *model = loops->model;
	const struct walker *walker = walker_of(loops, last);

	if (walker->length < 2 || starts_in_trace(model, last->task) ||
	    model->tasks[last->task]->died_ns)
		return (struct heading){ NO_NAME };
	return (struct heading){ walker->path[0], true };
}

#define MOST_STEPS_TRIED 64 /* keeps the time linear where a checkpoint has endless successors */

/* The first of a checkpoint's steps that closes a loop, or with `returns` false that does not. */
static const struct transition *find_step(const struct loops *loops, name_id from, name_id not_to,
					  bool returns)
{
	uint32_t source = index_map_find(&loops->sources, from);
	uint32_t next =
		source == NO_PLACE ? 0 : g_array_index(loops->first_steps, uint32_t, source);

	for (int tried = 0; next && tried < MOST_STEPS_TRIED; tried++) {
		const struct transition *step = step_at(loops, next - 1);

		if (step->returns == returns && step->to != not_to && step->to != from)
			return step;
		next = step->sibling_plus_1;
	}
	return NULL;
}

/*
 * After a checkpoint that nothing ever followed. In "a b a b a retry" the thread has left the usual
 * way in the middle of a round, and may be heading for b still. In "a b a b done" it has not.
 */
static struct heading heading_off_the_usual_way(const struct loops *loops, const struct mark *last)
{
	const struct walker *walker = walker_of(loops, last);

	for (uint32_t place = walker->length - 1;
	     walker->head_plus_1 && place >= walker->head_plus_1; place--) {
		name_id name = walker->path[place - 1];
		const struct transition *usual = find_step(loops, name, walker->path[place], false);

		if (usual)
			return (struct heading){ usual->to, true, name };
		if (find_step(loops, name, NO_NAME, true))
			break;
	}
	return (struct heading){ NO_NAME };
}

struct heading loops_heading(const struct loops *loops, const struct mark *last, name_id wanted)
{
	uint32_t source = index_map_find(&loops->sources, last->name);
	bool alive = !loops->model->tasks[last->task]->died_ns;
	struct heading heading = { NO_NAME };

	if (source == NO_PLACE && wanted)
		return heading;
	if (source == NO_PLACE)
		return loops->has_loop ? heading_off_the_usual_way(loops, last)
				       : heading_without_loop(loops, last);

	uint32_t next = g_array_index(loops->first_steps, uint32_t, source);

	/* In a loop of unknown direction, a round is taken to start where the thread was first
	 * seen. */
	bool starts_round = walker_of(loops, last)->length == 1;

	for (int tried = 0; next && tried < MOST_STEPS_TRIED; tried++) {
		const struct transition *step = step_at(loops, next - 1);
		enum direction direction = direction_of(loops, step);
		bool repeats = step->to == step->from;

		heading.uncertain |= repeats || direction == DIRECTION_BACK ||
				     (direction == DIRECTION_UNKNOWN && !starts_round);
		if (direction != DIRECTION_BACK && (!repeats || alive) &&
		    (!wanted || step->to == wanted))
			heading.to = step->to;
		next = step->sibling_plus_1;
	}
	return heading;
}
