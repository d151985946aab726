/*
 * Pairs a start with the end that has the same id, on any thread of the same process. atrace's
 * cookies are unique only for one name, so a written end needs the name too.
 */
#include "base/bounds.h"
#include "base/hash.h"
#include "interval/pairing/private.h"

#define FIRST_BUCKET_BITS 6

struct request {
	struct mark start;
	int32_t process;
	bool reused; /* the start came while the id was open, so its end may be the earlier one's */
	struct request *next; /* in its bucket, the latest first; or among the spare ones */
	GList link;	      /* in the pairing's id_order */
};

/* A table of our own, since it is searched for every line of every request. */
static struct request **bucket_of(const struct pairing *pairing, int32_t process, uint64_t id)
{
	uint64_t hash = (id + ((uint64_t)process << 40)) * GOLDEN_RATIO;

	return &pairing->buckets[hash >> (64 - pairing->bucket_bits)];
}

static void link_request(struct pairing *pairing, struct request *request)
{
	struct request **bucket = bucket_of(pairing, request->process, request->start.id);

	request->next = *bucket;
	*bucket = request;
}

static void make_buckets(struct pairing *pairing, unsigned int bits)
{
	g_free(pairing->buckets);
	pairing->bucket_bits = bits;
	pairing->buckets = g_new0(struct request *, (size_t)1 << bits);
	for (GList *link = pairing->id_order.head; link; link = link->next)
		link_request(pairing, link->data);
}

void ids_init(struct pairing *pairing)
{
	make_buckets(pairing, FIRST_BUCKET_BITS);
}

static void remove_request(struct pairing *pairing, struct request *request)
{
	struct request **at = bucket_of(pairing, request->process, request->start.id);

	while (*at != request)
		at = &(*at)->next;
	*at = request->next;
	g_queue_unlink(&pairing->id_order, &request->link);
	request->next = pairing->spare;
	pairing->spare = request;
}

void ids_clear(struct pairing *pairing)
{
	for (GList *link; (link = g_queue_pop_head_link(&pairing->id_order));)
		g_free(link->data);
	for (struct request *request; (request = pairing->spare); g_free(request))
		pairing->spare = request->next;
	g_clear_pointer(&pairing->buckets, g_free);
}

/* The open requests that have a mark's id. */
struct namesakes {
	struct request *match; /* the one that the mark would end */
	struct request *oldest;
	unsigned int count;
};

static struct namesakes find(const struct pairing *pairing, int32_t process,
			     const struct mark *mark)
{
	struct namesakes found = { 0 };

	for (struct request *it = *bucket_of(pairing, process, mark->id); it; it = it->next) {
		if (it->start.id != mark->id || it->process != process)
			continue;
		if (mark->role == MARK_POINT || it->start.name == mark->name)
			found.match = it;
		found.oldest = it;
		found.count++;
	}
	return found;
}

static void abandon(struct pairing *pairing, struct request *request)
{
	pairing->dropped++;
	report_mismatch(pairing, MISMATCH_NO_END, &request->start, NULL);
	remove_request(pairing, request);
}

void ids_start(struct pairing *pairing, const struct mark *mark)
{
	int32_t process = process_of(pairing, mark);
	struct namesakes open = find(pairing, process, mark);
	bool reused = false;

	if (open.match && has_loss(pairing, NO_TASK, &open.match->start, mark)) {
		pairing->dropped++;
		report_mismatch(pairing, MISMATCH_LOST_END, &open.match->start, NULL);
		remove_request(pairing, open.match);
	} else if (open.match) {
		reused = pairing->ids_skip_ends = true;
		abandon(pairing, open.match);
	} else if (open.count == LIMIT_NAMES_OF_ID) {
		pairing->ids_skip_ends = true;
		abandon(pairing, open.oldest);
	} else if (pairing->id_order.length == LIMIT_OPEN_IDS) {
		pairing->ids_skip_ends = true;
		abandon(pairing, g_queue_peek_head(&pairing->id_order));
	}
	if (pairing->id_order.length >> (pairing->bucket_bits - 1))
		make_buckets(pairing, pairing->bucket_bits + 1);

	struct request *request = pairing->spare ?: g_new0(struct request, 1);

	pairing->spare = request->next;
	*request = (struct request){ *mark, process, reused, .link.data = request };
	g_queue_push_tail_link(&pairing->id_order, &request->link);
	link_request(pairing, request);
	pairing->most_ids = MAX(pairing->most_ids, pairing->id_order.length);
}

/* A recording that starts in the middle has about as many ends too many as are open at once. */
static void end_nothing(struct pairing *pairing, const struct mark *mark)
{
	bool is_edge = !has_all_marks(pairing, NO_TASK) &&
		       (!pairing->most_ids || pairing->edge_ids <= 2 * pairing->most_ids);

	pairing->dropped++;
	pairing->edge_ids += is_edge;
	report_mismatch(pairing, is_edge ? MISMATCH_EDGE : MISMATCH_NO_START, NULL, mark);
}

void ids_end(struct pairing *pairing, const struct mark *mark)
{
	struct request *request = find(pairing, process_of(pairing, mark), mark).match;

	if (!request) {
		end_nothing(pairing, mark);
		return;
	}
	if (request->reused)
		report_mismatch(pairing, MISMATCH_REUSED_ID, &request->start, mark);
	else
		report_pair(pairing, &request->start, mark);
	remove_request(pairing, request);
}

const struct mark *pairing_request_of(struct pairing *pairing, const struct mark *mark)
{
	int32_t process = process_of(pairing, mark);
	struct request *latest = NULL;

	for (struct request *it = *bucket_of(pairing, process, mark->id); it; it = it->next) {
		if (it->start.id != mark->id || it->process != process)
			continue;
		if (latest)
			latest->reused = it->reused = true;
		latest = latest ?: it;
	}
	return latest ? &latest->start : NULL;
}

void ids_forget(struct pairing *pairing, int32_t process)
{
	for (GList *link = pairing->id_order.head, *next; link; link = next) {
		next = link->next;
		if (((struct request *)link->data)->process == process)
			abandon(pairing, link->data);
	}
}

/* A written request that shows no sign of reuse is sure, whatever became of the others. */
void ids_each_open(const struct pairing *pairing, int32_t process, open_visitor *visit,
		   void *context)
{
	for (const GList *link = pairing->id_order.head; link; link = link->next) {
		const struct request *request = link->data;

		if (!process || request->process == process)
			visit(context, &request->start,
			      request->start.role == MARK_POINT ? pairing->ids_skip_ends
								: request->reused);
	}
}
