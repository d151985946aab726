/* Keeps each track's open marks, and pairs consecutive checkpoints and written spans. */
#include "base/bounds.h"
#include "base/hash.h"
#include "interval/pairing/private.h"

static guint track_hash(const void *pointer)
{
	const struct track_key *key = pointer;

	return (key->id + key->process) * GOLDEN_RATIO >> 32;
}

static gboolean track_equal(const void *a, const void *b)
{
	const struct track_key *x = a, *y = b;

	return x->id == y->id && x->process == y->process;
}

static void track_free(void *pointer)
{
	struct track *track = pointer;

	for (int i = 0; i < STACKS; i++)
		g_array_unref(track->open[i]);
	g_free(track);
}

struct pairing *pairing_new(struct pairing_rule rule, struct pairing_client client)
{
	struct pairing *pairing = g_new0(struct pairing, 1);

	pairing->rule = rule;
	pairing->client = client;
	pairing->tracks = g_hash_table_new_full(track_hash, track_equal, track_free, NULL);
	pairing->callers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	ids_init(pairing);
	return pairing;
}

void pairing_free(struct pairing *pairing)
{
	if (!pairing)
		return;
	g_hash_table_unref(pairing->tracks);
	g_hash_table_unref(pairing->callers);
	ids_clear(pairing);
	g_free(pairing);
}

static struct track **recent_place(struct pairing *pairing, const struct track_key *key)
{
	return &pairing->recent[(key->id ^ key->id >> 12) % RECENT_TRACKS];
}

static struct track *track_of(struct pairing *pairing, const struct mark *mark)
{
	struct track_key key = { mark->task, UNKNOWN_TID };

	if (pairing->rule.across_threads)
		key.id = NO_TASK;
	else if (mark->goroutine)
		key = (struct track_key){ mark->id, process_of(pairing, mark) };

	struct track **recent = recent_place(pairing, &key);

	if (*recent && track_equal(*recent, &key))
		return *recent;

	struct track *track = g_hash_table_lookup(pairing->tracks, &key);

	if (!track) {
		track = g_new0(struct track, 1);
		track->key = key;
		for (int i = 0; i < STACKS; i++)
			track->open[i] = g_array_new(FALSE, FALSE, sizeof(struct mark));
		g_hash_table_add(pairing->tracks, track);
	}
	return *recent = track;
}

static bool is_named(const struct pairing_rule *rule)
{
	return rule->from && rule->to && rule->from != rule->to;
}

static void pair_neighbours(struct pairing *pairing, struct track *track, const struct mark *mark)
{
	track->paired = track->has_point;
	if (track->has_point && is_wanted(pairing, &track->point) &&
	    matches(pairing->rule.to, mark->name))
		report_pair(pairing, &track->point, mark);
	track->point = *mark;
	track->has_point = true;
}

static void pair_point(struct pairing *pairing, const struct mark *mark)
{
	const struct pairing_rule *rule = &pairing->rule;
	bool by_id = mark->has_id && !rule->without_ids;

	if (rule->span ||
	    (rule->from && rule->to && mark->name != rule->from && mark->name != rule->to))
		return;
	if (!is_named(rule))
		pair_neighbours(pairing, track_of(pairing, mark), mark);
	else if (by_id)
		(mark->name == rule->from ? ids_start : ids_end)(pairing, mark);
	else
		(mark->name == rule->from ? named_start : named_end)(pairing,
								     track_of(pairing, mark), mark);
}

/*
 * An end closes the innermost span, so a begin that is never ended only stays on the stack. At the
 * limit the older half goes: dropping a new begin would give its end to an old one.
 */
static void begin_span(struct pairing *pairing, struct track *track, const struct mark *mark)
{
	GArray *open = track->open[SPANS];

	if (mark->name == pairing->rule.span && track->span_place)
		report_mismatch(pairing, MISMATCH_BEGUN_AGAIN,
				&g_array_index(open, struct mark, track->span_place - 1), NULL);
	if (open->len == LIMIT_SPAN_DEPTH) {
		track->span_place -= MIN(track->span_place, LIMIT_SPAN_DEPTH / 2);
		for (size_t i = 0; i < LIMIT_SPAN_DEPTH / 2; i++)
			pairing->dropped +=
				is_wanted(pairing, &g_array_index(open, struct mark, i));
		g_array_remove_range(open, 0, LIMIT_SPAN_DEPTH / 2);
	}
	g_array_append_vals(open, mark, 1);
	if (pairing->rule.span && mark->name == pairing->rule.span)
		track->span_place = open->len;
}

static void end_span(struct pairing *pairing, struct track *track, const struct mark *mark)
{
	GArray *open = track->open[SPANS];

	if (!open->len) {
		pairing->dropped++;
		report_mismatch(pairing,
				has_all_marks(pairing, mark->task) ? MISMATCH_NO_START
								   : MISMATCH_EDGE,
				NULL, mark);
		return;
	}

	const struct mark *begin = &g_array_index(open, struct mark, open->len - 1);

	if (pairing->rule.all_spans || is_wanted(pairing, begin))
		report_pair(pairing, begin, mark);
	if (track->span_place == open->len)
		track->span_place = 0;
	g_array_set_size(open, open->len - 1);
}

static void pair_request(struct pairing *pairing, const struct mark *mark)
{
	if (mark->role == MARK_REQUEST_BEGIN && is_wanted(pairing, mark))
		ids_start(pairing, mark);
	else if (mark->role == MARK_REQUEST_END && is_wanted(pairing, mark))
		ids_end(pairing, mark);
}

void pairing_feed(struct pairing *pairing, const struct mark *mark)
{
	if (mark->role == MARK_POINT)
		pair_point(pairing, mark);
	else if (pairing->rule.from || pairing->rule.to)
		return;
	else if (is_request_or_label(mark->role))
		pair_request(pairing, mark);
	else if (mark->frame || mark->goroutine)
		(mark->role == MARK_BEGIN ? calls_begin : calls_end)(pairing,
								     track_of(pairing, mark), mark);
	else
		(mark->role == MARK_BEGIN ? begin_span : end_span)(pairing, track_of(pairing, mark),
								   mark);
}

bool pairing_overlaps(const struct pairing *pairing)
{
	GHashTableIter iter;
	void *track;

	for (g_hash_table_iter_init(&iter, pairing->tracks);
	     g_hash_table_iter_next(&iter, &track, NULL);)
		if (named_overlaps(pairing, track))
			return true;
	return pairing->forgot_overlap;
}

bool pairing_rewind(struct pairing *pairing)
{
	GHashTableIter iter;
	void *value;

	if (!pairing->restarted)
		return false;
	for (g_hash_table_iter_init(&iter, pairing->tracks);
	     g_hash_table_iter_next(&iter, &value, NULL);) {
		struct track *track = value;

		track->hindsight = track->order;
		track->has_hindsight = true;
		track->order = (struct order){ 0 };
		track->has_point = false;
		track->point.time_ns = track->depth = 0;
	}
	ids_clear(pairing);
	ids_init(pairing);
	pairing->dropped = pairing->edge_ids = 0;
	return true;
}

static uint64_t count_open(const struct pairing *pairing, const struct track *track)
{
	uint64_t count = track->depth;

	for (int stack = 0; stack < STACKS; stack++)
		for (size_t i = 0; i < track->open[stack]->len; i++)
			count += is_wanted(pairing,
					   &g_array_index(track->open[stack], struct mark, i));
	return count + (!is_named(&pairing->rule) && track->has_point && !track->paired &&
			is_wanted(pairing, &track->point));
}

static void forget_track(struct pairing *pairing, struct track *track)
{
	pairing->dropped += count_open(pairing, track);
	pairing->forgot_overlap |= named_overlaps(pairing, track);
	calls_forget(pairing, track);
	*recent_place(pairing, &track->key) = NULL;
}

void pairing_forget(struct pairing *pairing, task_id id)
{
	struct track_key key = { id, UNKNOWN_TID };
	struct track *track = g_hash_table_lookup(pairing->tracks, &key);

	if (!track)
		return;
	forget_track(pairing, track);
	g_hash_table_remove(pairing->tracks, &key);
}

void pairing_forget_process(struct pairing *pairing, int32_t process)
{
	GHashTableIter iter;
	void *track;

	for (g_hash_table_iter_init(&iter, pairing->tracks);
	     g_hash_table_iter_next(&iter, &track, NULL);) {
		if (((struct track *)track)->key.process != process)
			continue;
		forget_track(pairing, track);
		g_hash_table_iter_remove(&iter);
	}
	ids_forget(pairing, process);
}

static void visit_track(const struct pairing *pairing, const struct track *track,
			open_visitor *visit, void *context)
{
	if (track->has_point && is_wanted(pairing, &track->point) &&
	    !named_overlaps(pairing, track))
		visit(context, &track->point, track->depth > 1);
	for (int stack = SPANS; stack <= CALLS; stack++) {
		for (size_t i = 0; i < track->open[stack]->len; i++) {
			const struct mark *mark =
				&g_array_index(track->open[stack], struct mark, i);

			if (is_wanted(pairing, mark))
				visit(context, mark,
				      stack == SPANS && pairing->rule.span &&
					      i + 1 != track->span_place);
		}
	}
}

void pairing_each_open(const struct pairing *pairing, open_visitor *visit, void *context)
{
	GHashTableIter iter;
	void *track;

	for (g_hash_table_iter_init(&iter, pairing->tracks);
	     g_hash_table_iter_next(&iter, &track, NULL);)
		visit_track(pairing, track, visit, context);
	ids_each_open(pairing, 0, visit, context);
}

void pairing_each_open_of(const struct pairing *pairing, task_id id, bool leads,
			  open_visitor *visit, void *context)
{
	struct track_key key = { id, UNKNOWN_TID };
	void *track = g_hash_table_lookup(pairing->tracks, &key);
	GHashTableIter iter;

	if (track)
		visit_track(pairing, track, visit, context);
	if (!leads)
		return;
	for (g_hash_table_iter_init(&iter, pairing->tracks);
	     g_hash_table_iter_next(&iter, &track, NULL);)
		if (((struct track *)track)->key.process == (int32_t)id)
			visit_track(pairing, track, visit, context);
	ids_each_open(pairing, (int32_t)id, visit, context);
}

uint64_t pairing_unpaired(const struct pairing *pairing)
{
	uint64_t count = pairing->dropped + pairing->id_order.length;
	GHashTableIter iter;
	void *track;

	for (g_hash_table_iter_init(&iter, pairing->tracks);
	     g_hash_table_iter_next(&iter, &track, NULL);)
		count += count_open(pairing, track);
	return count;
}
