#include "cmd/record/flight/filter.h"

#include "base/bounds.h"
#include "base/hash.h"
#include "label/where.h"

/* A map that forgets an entry once LIMIT_OPEN_IDS to twice as many have been added after it. */
struct recent {
	GHashTable *newer, *older; /* sets of struct recent_entry */
};

struct recent_entry {
	uint64_t key, value;
};

static GHashTable *table_new(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static struct recent_entry *recent_find(const struct recent *recent, uint64_t key)
{
	return g_hash_table_lookup(recent->newer, &key) ?: g_hash_table_lookup(recent->older, &key);
}

static void recent_remove(struct recent *recent, uint64_t key)
{
	g_hash_table_remove(recent->newer, &key);
	g_hash_table_remove(recent->older, &key);
}

static void recent_set(struct recent *recent, uint64_t key, uint64_t value)
{
	struct recent_entry entry = { key, value };

	if (g_hash_table_size(recent->newer) == LIMIT_OPEN_IDS) {
		g_hash_table_unref(recent->older);
		recent->older = recent->newer;
		recent->newer = table_new();
	}
	g_hash_table_add(recent->newer, g_memdup2(&entry, sizeof(entry)));
}

/* A bit for each key, at the index of its first term: those that were labelled, and that hold. */
struct verdicts {
	uint32_t seen, held;
};

static uint32_t overlay(uint32_t held, struct verdicts later)
{
	return (held & ~later.seen) | later.held;
}

/* Intervals are given by start_key(), or as 0 if they are not watched. */
struct thread {
	GArray *spans; /* uint64_t, the innermost last */
	uint64_t pair;
	uint32_t open_ids;		      /* of the probed requests that it began */
	uint64_t request;		      /* the request_key() of its active one, or 0 */
	struct verdicts next_start, next_end; /* a probe's, for the thread's next such mark */
};

struct filter {
	GArray *terms;
	uint32_t keys;
	GHashTable *threads;	/* tid -> struct thread */
	struct recent starts;	/* start_key() -> the keys that hold, if any does */
	struct recent requests; /* request_key() -> start_key() or 0, while it is open */
	struct verdicts ending; /* of the last mark */
};

static uint64_t start_key(const struct mark *mark)
{
	return mark->time_ns ^ (uint64_t)mark->task << 42;
}

static uint64_t request_key(int32_t process, uint64_t id)
{
	return (id * GOLDEN_RATIO) ^ (uint32_t)process;
}

/* 0 if no term has the key. */
static uint32_t bit_of(const GArray *terms, const char *key)
{
	for (size_t i = 0; i < terms->len; i++)
		if (g_str_equal(g_array_index(terms, struct where_term, i).key, key))
			return UINT32_C(1) << i;
	return 0;
}

static void thread_free(void *thread)
{
	g_array_unref(((struct thread *)thread)->spans);
	g_free(thread);
}

struct filter *filter_new(char *const *where)
{
	struct filter *filter = g_new(struct filter, 1);

	*filter = (struct filter){ where_new(where),
				   0,
				   g_hash_table_new_full(NULL, NULL, NULL, thread_free),
				   { table_new(), table_new() },
				   { table_new(), table_new() } };
	for (size_t i = 0; i < filter->terms->len; i++)
		filter->keys |= bit_of(filter->terms,
				       g_array_index(filter->terms, struct where_term, i).key);
	return filter;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	g_array_unref(filter->terms);
	g_hash_table_unref(filter->threads);
	g_hash_table_unref(filter->starts.newer);
	g_hash_table_unref(filter->starts.older);
	g_hash_table_unref(filter->requests.newer);
	g_hash_table_unref(filter->requests.older);
	g_free(filter);
}

/* The mark's `frame` is the key's bit, and so is its `id` if the value holds. */
bool filter_label_mark(const struct filter *filter, const struct names *names,
		       const struct event *label, struct mark *mark)
{
	struct label alone[2] = { { names_text(names, label->mark.name),
				    names_text(names, label->mark.value) } };
	uint32_t bit = bit_of(filter->terms, alone->key);

	*mark = (struct mark){ .time_ns = label->time_ns,
			       .frame = bit,
			       .id = bit && where_test(filter->terms, alone) != WHERE_FAILS ? bit
											    : 0,
			       .task = label->tid,
			       .role = MARK_LABEL,
			       .probe = label->mark.probe,
			       .of_end = label->mark.of_end };
	return bit;
}

static struct thread *thread_of(struct filter *filter, task_id tid)
{
	struct thread *thread = g_hash_table_lookup(filter->threads, GUINT_TO_POINTER(tid));

	if (!thread) {
		thread = g_new0(struct thread, 1);
		thread->spans = g_array_new(FALSE, FALSE, sizeof(uint64_t));
		g_hash_table_insert(filter->threads, GUINT_TO_POINTER(tid), thread);
	}
	return thread;
}

static void label_start(struct filter *filter, uint64_t start, struct verdicts verdicts)
{
	struct recent_entry *entry =
		start && verdicts.seen ? recent_find(&filter->starts, start) : NULL;

	if (entry)
		entry->value = overlay((uint32_t)entry->value, verdicts);
	else if (start && verdicts.held)
		recent_set(&filter->starts, start, verdicts.held);
}

static void feed_label(struct filter *filter, struct thread *thread, const struct mark *label)
{
	struct verdicts verdicts = { (uint32_t)label->frame, (uint32_t)label->id };
	struct verdicts *next = label->of_end ? &thread->next_end : &thread->next_start;
	const struct recent_entry *request =
		thread->request ? recent_find(&filter->requests, thread->request) : NULL;

	if (label->probe) {
		*next = (struct verdicts){ next->seen | verdicts.seen,
					   overlay(next->held, verdicts) };
	} else if (request) {
		label_start(filter, request->value, verdicts);
	} else {
		label_start(filter, thread->pair, verdicts);
		if (thread->spans->len)
			label_start(filter,
				    g_array_index(thread->spans, uint64_t, thread->spans->len - 1),
				    verdicts);
	}
}

static void feed_request_line(struct filter *filter, struct thread *thread, const struct mark *mark,
			      struct filter_facts facts)
{
	uint64_t key = request_key(facts.process, mark->id);

	if (mark->role == MARK_REQUEST_BEGIN)
		recent_set(&filter->requests, key, facts.starts ? start_key(mark) : 0);
	if (mark->role == MARK_REQUEST_END)
		recent_remove(&filter->requests, key);
	if (mark->role == MARK_REQUEST_BEGIN || mark->role == MARK_ENTER)
		thread->request = key;
	else if (thread->request == key)
		thread->request = 0;
}

/* Keeps what a written label would go to. It goes to no goroutine, nor to one of several ids. */
static void follow_thread(struct thread *thread, const struct mark *mark, struct filter_facts facts)
{
	uint64_t start = facts.starts ? start_key(mark) : 0;

	if (mark->role == MARK_BEGIN) {
		if (thread->spans->len == LIMIT_SPAN_DEPTH)
			g_array_remove_range(thread->spans, 0, LIMIT_SPAN_DEPTH / 2);
		g_array_append_val(thread->spans, start);
	} else if (mark->role == MARK_END) {
		g_array_set_size(thread->spans, thread->spans->len - (thread->spans->len > 0));
	} else if (facts.starts || facts.ends) {
		thread->open_ids -= mark->has_id && facts.ends && thread->open_ids;
		thread->pair = thread->open_ids ? 0 : start;
		thread->open_ids += mark->has_id && facts.starts;
	}
}

void filter_feed(struct filter *filter, const struct mark *mark, struct filter_facts facts)
{
	struct thread *thread = thread_of(filter, mark->task);

	filter->ending = (struct verdicts){ 0 };
	if (mark->role == MARK_LABEL) {
		feed_label(filter, thread, mark);
		return;
	}
	if (is_request_or_label(mark->role)) {
		feed_request_line(filter, thread, mark, facts);
		return;
	}
	if (!mark->goroutine)
		follow_thread(thread, mark, facts);
	if (facts.starts) {
		label_start(filter, start_key(mark), thread->next_start);
		thread->next_start = (struct verdicts){ 0 };
	}
	if (facts.ends) {
		filter->ending = thread->next_end;
		thread->next_end = (struct verdicts){ 0 };
	}
}

void filter_forget_thread(struct filter *filter, task_id tid)
{
	g_hash_table_remove(filter->threads, GUINT_TO_POINTER(tid));
}

bool filter_holds(const struct filter *filter, const struct mark *first, const struct mark *last)
{
	const struct recent_entry *entry = recent_find(&filter->starts, start_key(first));
	uint32_t held = entry ? (uint32_t)entry->value : 0;

	return (last ? overlay(held, filter->ending) : held) == filter->keys;
}
