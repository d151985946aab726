#include "interval/pairing.h"

#include "base/bounds.h"

#define MOST_DOUBTED 64 /* of one thread */

/* Written spans close by nesting and probed calls by frame, so neither can close the other. */
enum stack {
	POINTS,
	SPANS,
	CALLS,
	DOUBTED, /* calls that another thread has returned from; see end_call() */
	STACKS
};

struct thread {
	task_id id;
	GArray *open[STACKS]; /* struct mark */
	bool paired;	      /* its latest point already ends a pair */
};

struct pairing {
	struct pairing_rule rule;
	pair_sink *sink;
	void *context;
	GHashTable *threads;
	struct thread *latest; /* the one that was last looked up, or NULL */
	GHashTable *callers;   /* an open call's frame -> the latest thread to begin one with it */
	uint64_t dropped;
};

static void thread_free(void *pointer)
{
	struct thread *thread = pointer;

	for (int i = 0; i < STACKS; i++)
		g_array_unref(thread->open[i]);
	g_free(thread);
}

struct pairing *pairing_new(struct pairing_rule rule, pair_sink *sink, void *context)
{
	struct pairing *pairing = g_new0(struct pairing, 1);

	pairing->rule = rule;
	pairing->sink = sink;
	pairing->context = context;
	pairing->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
	pairing->callers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	return pairing;
}

void pairing_free(struct pairing *pairing)
{
	if (!pairing)
		return;
	g_hash_table_unref(pairing->threads);
	g_hash_table_unref(pairing->callers);
	g_free(pairing);
}

static struct thread *thread_of(struct pairing *pairing, const struct mark *mark)
{
	task_id id = pairing->rule.across_threads ? 0 : mark->task;

	if (pairing->latest && pairing->latest->id == id)
		return pairing->latest;

	struct thread *thread = g_hash_table_lookup(pairing->threads, GUINT_TO_POINTER(id));

	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->id = id;
		for (int i = 0; i < STACKS; i++)
			thread->open[i] = g_array_new(FALSE, FALSE, sizeof(struct mark));
		g_hash_table_insert(pairing->threads, GUINT_TO_POINTER(id), thread);
	}
	return pairing->latest = thread;
}

static const struct mark *top(const GArray *open)
{
	return open->len ? &g_array_index(open, struct mark, open->len - 1) : NULL;
}

static void pop(GArray *open)
{
	g_array_set_size(open, open->len - 1);
}

static bool matches(name_id wanted, name_id name)
{
	return wanted == NO_NAME || wanted == name;
}

/* Whether an open mark starts, or would start, an interval that the rule asks for. */
static bool is_wanted(const struct pairing *pairing, const struct mark *mark)
{
	return matches(mark->role == MARK_POINT ? pairing->rule.from : pairing->rule.span,
		       mark->name);
}

static void pair_neighbours(struct pairing *pairing, struct thread *thread, const struct mark *mark)
{
	GArray *open = thread->open[POINTS];
	const struct mark *previous = top(open);

	thread->paired = previous;
	if (!previous)
		g_array_set_size(open, 1);
	else if (is_wanted(pairing, previous) && matches(pairing->rule.to, mark->name))
		pairing->sink(pairing->context, previous, mark);
	g_array_index(open, struct mark, 0) = *mark;
}

static void pair_named(struct pairing *pairing, struct thread *thread, const struct mark *mark)
{
	GArray *open = thread->open[POINTS];
	bool closes = mark->name == pairing->rule.to && open->len;

	if (closes) {
		pairing->sink(pairing->context, top(open), mark);
		pop(open);
	}
	if (mark->name == pairing->rule.from) {
		/* A path that skips the end leaves starts behind: that is no fault of the trace. */
		if (open->len == LIMIT_SPAN_DEPTH) {
			g_array_remove_range(open, 0, LIMIT_SPAN_DEPTH / 2);
			pairing->dropped += LIMIT_SPAN_DEPTH / 2;
		}
		g_array_append_vals(open, mark, 1);
		thread->paired = closes;
	} else if (mark->name == pairing->rule.to && !closes) {
		pairing->dropped++;
	}
}

static bool pair_span(struct pairing *pairing, struct thread *thread, const struct mark *mark,
		      GError **error)
{
	GArray *open = thread->open[SPANS];

	if (mark->role == MARK_BEGIN) {
		if (open->len == LIMIT_SPAN_DEPTH)
			return fail(error,
				    "spans nest more than %d deep, which is the limit; is an end "
				    "missing?",
				    LIMIT_SPAN_DEPTH);
		g_array_append_vals(open, mark, 1);
	} else if (open->len) {
		if (is_wanted(pairing, top(open)))
			pairing->sink(pairing->context, top(open), mark);
		pop(open);
	} else {
		pairing->dropped++;
	}
	return true;
}

static const struct mark *call_at(const GArray *calls, size_t index)
{
	return &g_array_index(calls, struct mark, index);
}

/* The index of the call with the frame and the name, or -1. */
static ssize_t find_call(const GArray *calls, uint64_t frame, name_id name)
{
	ssize_t i = (ssize_t)calls->len - 1;

	while (i >= 0 &&
	       (call_at(calls, i)->frame != frame || !matches(name, call_at(calls, i)->name)))
		i--;
	return i;
}

static void remove_call(struct pairing *pairing, struct thread *thread, GArray *calls, size_t index)
{
	uint64_t frame = call_at(calls, index)->frame;

	g_array_remove_index(calls, index);
	if (g_hash_table_lookup(pairing->callers, &frame) == thread &&
	    find_call(thread->open[DOUBTED], frame, NO_NAME) < 0)
		g_hash_table_remove(pairing->callers, &frame);
}

static void drop_call(struct pairing *pairing, struct thread *thread, GArray *calls, size_t index)
{
	pairing->dropped += is_wanted(pairing, call_at(calls, index));
	remove_call(pairing, thread, calls, index);
}

/* An exception or longjmp has left the calls inside this one, save a tail call in its frame. */
static void drop_inner_calls(struct pairing *pairing, struct thread *thread, GArray *calls,
			     size_t index)
{
	for (size_t i = calls->len - 1; i > index; i--)
		if (call_at(calls, i)->frame != call_at(calls, index)->frame)
			drop_call(pairing, thread, calls, i);
}

static void drop_doubted(struct pairing *pairing, uint64_t frame)
{
	struct thread *origin = g_hash_table_lookup(pairing->callers, &frame);
	ssize_t index;

	while (origin && (index = find_call(origin->open[DOUBTED], frame, NO_NAME)) >= 0)
		drop_call(pairing, origin, origin->open[DOUBTED], index);
}

static void begin_call(struct pairing *pairing, struct thread *thread, const struct mark *mark)
{
	GArray *calls = thread->open[CALLS];
	ssize_t abandoned = find_call(calls, mark->frame, mark->name);

	drop_doubted(pairing, mark->frame);
	if (abandoned >= 0) {
		drop_inner_calls(pairing, thread, calls, abandoned);
		drop_call(pairing, thread, calls, abandoned);
	}
	/* Of a recursion past the limit, the outer calls are the ones to keep. */
	if (calls->len == LIMIT_SPAN_DEPTH)
		drop_call(pairing, thread, calls, LIMIT_SPAN_DEPTH - 1);
	g_array_append_vals(calls, mark, 1);
	g_hash_table_insert(pairing->callers, g_memdup2(&mark->frame, sizeof(mark->frame)), thread);
}

static void close_call(struct pairing *pairing, struct thread *thread, GArray *calls, size_t index,
		       const struct mark *end)
{
	if (is_wanted(pairing, call_at(calls, index)))
		pairing->sink(pairing->context, call_at(calls, index), end);
	remove_call(pairing, thread, calls, index);
}

static void doubt_call(struct pairing *pairing, const struct mark *end)
{
	struct thread *origin = g_hash_table_lookup(pairing->callers, &end->frame);
	ssize_t index = origin ? find_call(origin->open[CALLS], end->frame, end->name) : -1;

	if (index < 0)
		return;
	g_array_append_vals(origin->open[DOUBTED], call_at(origin->open[CALLS], index), 1);
	g_array_remove_index(origin->open[CALLS], index);
	if (origin->open[DOUBTED]->len > MOST_DOUBTED)
		drop_call(pairing, origin, origin->open[DOUBTED], 0);
}

/*
 * An end with no begin is no fault: a function shares the returns of those that it jumps to.
 *
 * If another thread has the call open, then either a goroutine or fiber has changed threads, and
 * its next call must not close this one; or the call has forked, and the parent's return is still
 * to come. So the call can still be closed, but only until a new one begins with its frame.
 */
static void end_call(struct pairing *pairing, struct thread *thread, const struct mark *mark)
{
	GArray *calls = thread->open[CALLS], *doubted = thread->open[DOUBTED];
	ssize_t index = find_call(calls, mark->frame, mark->name);

	if (index >= 0) {
		drop_inner_calls(pairing, thread, calls, index);
		close_call(pairing, thread, calls, index, mark);
		return;
	}
	index = find_call(doubted, mark->frame, mark->name);
	if (index >= 0)
		close_call(pairing, thread, doubted, index, mark);
	else
		doubt_call(pairing, mark);
}

bool pairing_feed(struct pairing *pairing, const struct mark *mark, GError **error)
{
	const struct pairing_rule *rule = &pairing->rule;

	if (mark->role != MARK_POINT && (rule->from || rule->to))
		return true;
	if (mark->role != MARK_POINT && !mark->frame)
		return pair_span(pairing, thread_of(pairing, mark), mark, error);
	if (mark->role == MARK_BEGIN)
		begin_call(pairing, thread_of(pairing, mark), mark);
	else if (mark->role == MARK_END)
		end_call(pairing, thread_of(pairing, mark), mark);
	else if (rule->from && rule->to)
		pair_named(pairing, thread_of(pairing, mark), mark);
	else if (!rule->span)
		pair_neighbours(pairing, thread_of(pairing, mark), mark);
	return true;
}

static uint64_t count_open(const struct pairing *pairing, const struct thread *thread)
{
	uint64_t count = 0;

	for (int stack = 0; stack < STACKS; stack++)
		for (size_t i = 0; i < thread->open[stack]->len; i++)
			count += is_wanted(pairing,
					   &g_array_index(thread->open[stack], struct mark, i));

	const struct mark *latest = top(thread->open[POINTS]);

	return count - (latest && thread->paired && is_wanted(pairing, latest));
}

void pairing_forget(struct pairing *pairing, task_id id)
{
	struct thread *thread = g_hash_table_lookup(pairing->threads, GUINT_TO_POINTER(id));

	if (!thread)
		return;
	pairing->dropped += count_open(pairing, thread);
	for (int stack = CALLS; stack <= DOUBTED; stack++)
		for (GArray *calls = thread->open[stack]; calls->len;)
			remove_call(pairing, thread, calls, calls->len - 1);
	pairing->latest = NULL;
	g_hash_table_remove(pairing->threads, GUINT_TO_POINTER(id));
}

const struct mark *pairing_oldest_open(const struct pairing *pairing, uint64_t since_ns)
{
	const struct mark *oldest = NULL;
	GHashTableIter iter;
	void *value;

	for (g_hash_table_iter_init(&iter, pairing->threads);
	     g_hash_table_iter_next(&iter, NULL, &value);) {
		const struct thread *thread = value;

		for (int stack = 0; stack < DOUBTED; stack++) {
			const GArray *open = thread->open[stack];

			/* A start with a later one above it has most likely been given up. */
			for (size_t i = stack == POINTS && open->len ? open->len - 1 : 0;
			     i < open->len; i++) {
				const struct mark *mark = &g_array_index(open, struct mark, i);

				if (mark->time_ns >= since_ns && is_wanted(pairing, mark) &&
				    (!oldest || mark->time_ns < oldest->time_ns))
					oldest = mark;
			}
		}
	}
	return oldest;
}

uint64_t pairing_unpaired(const struct pairing *pairing)
{
	uint64_t count = pairing->dropped;
	GHashTableIter iter;
	void *thread;

	for (g_hash_table_iter_init(&iter, pairing->threads);
	     g_hash_table_iter_next(&iter, NULL, &thread);)
		count += count_open(pairing, thread);
	return count;
}
