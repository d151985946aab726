/* What a futex is used for, what it is called, and who released it. */
#include "base/search.h"
#include "sched/walk.h"
#include "wait/private.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <string.h>

/* The value of a mutex that has waiters, in glibc, Go and Rust. */
#define CONTENDED 2

/* A condition variable or a read-write lock has two futexes, whose offsets differ in this bit. */
#define OTHER_WORD UINT64_C(4)

/* The futex of glibc's read-write lock that tells who has it, and its value while readers do. */
#define RWLOCK_PHASE 8
#define READERS_PHASE 2

/* The only futexes in this variable of CPython are the mutexes and conditions of its GIL. */
#define PYTHON_RUNTIME "_PyRuntime"

/* A joined thread wakes its joiner this shortly before its last switch, at most. */
#define EXIT_NS (100 * NS_PER_MS)

/* The variables of 64-bit glibc: their size, and where in them the futexes lie. */
static const struct {
	uint8_t size, first, last;
	enum futex_use use;
} layouts[] = {
	{ 40, 0, 0, FUTEX_USE_MUTEX },	     { 48, 0, 0, FUTEX_USE_MUTEX },
	{ 48, 32, 44, FUTEX_USE_CONDITION }, { 56, 8, 12, FUTEX_USE_RWLOCK },
	{ 32, 0, 0, FUTEX_USE_SEMAPHORE },   { 32, 4, 4, FUTEX_USE_BARRIER },
};

static uint32_t command_of(const struct blocked *sleep)
{
	return sleep->op & FUTEX_CMD_MASK;
}

/* glibc waits with a bitset for all but a barrier and a mutex without a timeout. */
static bool fits_use(const struct blocked *sleep, enum futex_use use)
{
	if (use == FUTEX_USE_MUTEX)
		return sleep->value == CONTENDED || command_of(sleep) == FUTEX_LOCK_PI ||
		       command_of(sleep) == FUTEX_LOCK_PI2;
	return command_of(sleep) == (use == FUTEX_USE_BARRIER ? FUTEX_WAIT : FUTEX_WAIT_BITSET);
}

static bool awaits_readers(const struct blocked *sleep, const struct object_note *note,
			   enum futex_use use)
{
	return use == FUTEX_USE_RWLOCK && note->offset == RWLOCK_PHASE &&
	       sleep->value == READERS_PHASE;
}

static enum futex_use use_of_variable(const struct blocked *sleep, const struct object_note *note)
{
	for (size_t i = 0; note && i < G_N_ELEMENTS(layouts); i++)
		if (note->size == layouts[i].size && note->offset >= layouts[i].first &&
		    note->offset <= layouts[i].last && fits_use(sleep, layouts[i].use))
			return awaits_readers(sleep, note, layouts[i].use) ? FUTEX_USE_READERS
									   : layouts[i].use;
	return FUTEX_USE_UNKNOWN;
}

/* The kernel clears a thread's id when it exits, and wakes those that wait for that. */
static bool is_join(const struct model *model, task_id task, const struct blocked *sleep)
{
	const struct task *waker = model->tasks[task_waker(model, task, sleep->range.end_ns).task];

	return !(sleep->op & FUTEX_PRIVATE_FLAG) && sleep->value == (uint32_t)waker->tid &&
	       waker->died_ns && waker->died_ns - sleep->range.end_ns < EXIT_NS;
}

static char *futex_name(const struct blocked *sleep, const struct object_note *note)
{
	/* The two words of a condition variable get one name. */
	uint64_t mask = command_of(sleep) == FUTEX_WAIT_BITSET ? ~OTHER_WORD : UINT64_MAX;

	if (!note)
		return NULL;

	/* The kernel shows anonymous shared memory as a mapping of /dev/zero. */
	if (!note->size)
		return g_strdup_printf("%s+0x%" PRIx64,
				       strcmp(note->name, "zero") ? note->name : "shared memory",
				       note->offset & mask);
	if (use_of_variable(sleep, note) || !(note->offset & mask))
		return g_strdup(note->name);
	return g_strdup_printf("%s+%" PRIu64, note->name, note->offset & mask);
}

/* Returns whether the name is only a place in memory. */
static bool name_futex(const struct wait_log *log, task_id task, struct blocked *sleep)
{
	const struct object_note *note =
		objects_find(log->objects, log->model->tasks[task]->tgid, OBJECT_FUTEX,
			     sleep->argument, sleep->entry_ns);
	g_autofree char *name = NULL;

	if (is_join(log->model, task, sleep)) {
		sleep->futex_use = FUTEX_USE_JOIN;
	} else if (note && !strcmp(note->name, PYTHON_RUNTIME)) {
		sleep->futex_use = FUTEX_USE_GIL;
		name = g_strdup("GIL");
	} else {
		bool is_mutex =
			command_of(sleep) != FUTEX_WAIT_BITSET && fits_use(sleep, FUTEX_USE_MUTEX);

		sleep->futex_use = use_of_variable(sleep, note)
					   ?: (is_mutex ? FUTEX_USE_MUTEX : FUTEX_USE_UNKNOWN);
		name = futex_name(sleep, note);
	}
	if (name)
		sleep->object = names_intern(log->facts->names, name, strlen(name));
	return name && note && !note->size;
}

/*
 * A program that makes a futex for each request, as a future does, would get a cause for each. So
 * where a task waits at several places in memory once each, those lose their names.
 */
static void drop_single_places(const struct model *model, GPtrArray *sleeps)
{
	g_autoptr(GHashTable) repeated = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) singles = g_ptr_array_new();

	for (size_t i = 0; i < sleeps->len; i++) {
		void *name = GUINT_TO_POINTER(((struct blocked *)sleeps->pdata[i])->object);

		g_hash_table_insert(repeated, name,
				    GINT_TO_POINTER(g_hash_table_contains(repeated, name)));
	}
	for (size_t i = 0; i < sleeps->len; i++) {
		struct blocked *sleep = sleeps->pdata[i];

		if (g_hash_table_lookup(repeated, GUINT_TO_POINTER(sleep->object)))
			continue;
		g_ptr_array_add(singles, sleep);
		sleep->unsure |= model->reach != NULL;
	}
	for (size_t i = 0; singles->len > 1 && i < singles->len; i++)
		((struct blocked *)singles->pdata[i])->object = NO_NAME;
}

static int compare_wakes(const void *left, const void *right)
{
	const struct futex_wake *a = left, *b = right;

	return COMPARE(a->tgid, b->tgid)	 ?:
		       COMPARE(a->address, b->address) ?:
						       COMPARE(a->time_ns, b->time_ns);
}

static char *place_of(const struct object_note *note, uint64_t offset)
{
	return g_strdup_printf("%d %" PRIu64 " %s", note->tgid, offset, note->name);
}

/* A trace has stand-ins for addresses, so only the notes tell which two futexes are neighbours. */
static void pair_words(struct wait_log *log)
{
	const GArray *notes = log->objects->notes;
	g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < notes->len; i++) {
		struct object_note *note = &g_array_index(notes, struct object_note, i);

		if (note->type != OBJECT_FUTEX || !note->size)
			continue;

		g_autofree char *beside = place_of(note, note->offset ^ OTHER_WORD);
		void *other = g_hash_table_lookup(places, beside);

		g_hash_table_insert(places, place_of(note, note->offset), note);
		if (other) {
			g_hash_table_insert(log->other_words, note, other);
			g_hash_table_insert(log->other_words, other, note);
		}
	}
}

void futexes_finish(struct wait_log *log)
{
	for (task_id task = 0; task < log->waiters->len; task++) {
		const struct waiter *waiter = waiter_of(log, task);
		g_autoptr(GPtrArray) at_places = g_ptr_array_new();

		for (size_t i = 0; waiter && i < waiter->sleeps->len; i++)
			if (is_on_futex(sleep_at(waiter, i)) &&
			    name_futex(log, task, sleep_at(waiter, i)))
				g_ptr_array_add(at_places, sleep_at(waiter, i));
		drop_single_places(log->model, at_places);
	}
	for (size_t i = 0; i < log->futex_wakes->len; i++) {
		struct futex_wake *wake = &g_array_index(log->futex_wakes, struct futex_wake, i);

		if (wake->tgid)
			wake->tgid = log->model->tasks[wake->task]->tgid ?: -1;
	}
	g_array_sort(log->futex_wakes, compare_wakes);
	pair_words(log);
}

static struct release next_wake(const struct wait_log *log, struct futex_wake from)
{
	size_t index = array_lower_bound(log->futex_wakes, &from, compare_wakes);

	if (index < log->futex_wakes->len) {
		const struct futex_wake *wake =
			&g_array_index(log->futex_wakes, struct futex_wake, index);

		if (wake->tgid == from.tgid && wake->address == from.address)
			return (struct release){ wake->time_ns, wake->task };
	}
	return (struct release){ UINT64_MAX, NO_TASK };
}

/*
 * The second futex through which a lock changes hands, or NULL. The GIL's condition uses its two in
 * turn. While a reader waits for a read-write lock, writers pass it on through the other.
 */
static const struct object_note *other_word(const struct wait_log *log, int32_t tgid,
					    const struct blocked *sleep)
{
	if (command_of(sleep) != FUTEX_WAIT_BITSET)
		return NULL;

	const struct object_note *note =
		objects_find(log->objects, tgid, OBJECT_FUTEX, sleep->argument, sleep->entry_ns);
	bool is_reader =
		note && sleep->futex_use == FUTEX_USE_RWLOCK && note->offset == RWLOCK_PHASE;

	return is_reader || sleep->futex_use == FUTEX_USE_GIL
		       ? g_hash_table_lookup(log->other_words, note)
		       : NULL;
}

struct release wait_log_next_release(const struct wait_log *log, task_id task,
				     const struct blocked *blocked, uint64_t time_ns)
{
	int32_t tgid = log->model->tasks[task]->tgid;

	/* Processes may map a shared futex at different addresses, and need not all be traced. */
	if (!is_on_futex(blocked) || !(blocked->op & FUTEX_PRIVATE_FLAG) || !tgid)
		return (struct release){ UINT64_MAX, NO_TASK };

	struct release release =
		next_wake(log, (struct futex_wake){ blocked->argument, time_ns + 1, tgid });
	const struct object_note *word = other_word(log, tgid, blocked);

	if (word) {
		struct release other =
			next_wake(log, (struct futex_wake){ word->key, time_ns + 1, tgid });

		release = other.time_ns < release.time_ns ? other : release;
	}
	reach_need(log->model->reach, (struct range){ time_ns, release.time_ns });
	if (release.task && objects_paused(log->objects, EVIDENCE_FUTEXES,
					   (struct range){ time_ns, release.time_ns }))
		release.task = NO_TASK;
	return release;
}
