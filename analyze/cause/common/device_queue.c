#include "cause/common/device_queue.h"

#include "base/search.h"
#include "cause/words.h"
#include "trace/objects.h"

/* These bound the cost of one question. */
#define MOST_SEARCHED 2048
#define MOST_TASKS 16

/* A device takes about as long to move this much as to start on a request. */
#define BYTES_PER_REQUEST (64 * 1024)

/* Other tasks are the cause if they had this many times the sleeper's own work ahead of it. */
#define TIMES_OWN_WORK 3

static const GArray *requests_of(const struct model *model)
{
	const struct block_log *log = model->cause_logs->blocks;

	return log && block_requests(log)->len ? block_requests(log) : NULL;
}

static const struct block_request *request_at(const GArray *requests, size_t index)
{
	return &g_array_index(requests, struct block_request, index);
}

static bool is_paused(const struct model *model, struct range range)
{
	return objects_paused(wait_log_objects(model->cause_logs->waits), EVIDENCE_REQUESTS, range);
}

/* Across a pause, a completion may be that of a later request for the same sector. */
static const struct block_request *if_sure(const struct model *model,
					   const struct block_request *request)
{
	return is_paused(model, (struct range){ request->queued_ns, request->done_ns }) ? NULL
											: request;
}

static bool handler_lasts(const struct model *model, const struct block_request *request,
			  irq_id irq, uint64_t until_ns)
{
	struct irq_walk walk;

	irq_walk(&walk, model, request->cpu,
		 (struct range){ request->done_ns, request->done_ns + 1 });
	return irq_next(&walk) && walk.slice.irq == irq && walk.steps.whole.end_ns >= until_ns;
}

const struct block_request *waking_request(const struct model *model, task_id task,
					   const struct blocked *sleep)
{
	const GArray *requests = requests_of(model);
	uint64_t end_ns = sleep->range.end_ns;
	irq_id irq = requests ? task_waker(model, task, end_ns).irq : NO_IRQ;

	if (irq == NO_IRQ)
		return NULL;

	size_t end = array_first_from(requests, end_ns + 1);

	for (size_t i = end; i && end - i < MOST_TASKS; i--) {
		const struct block_request *it = request_at(requests, i - 1);

		if (it->done_ns < sleep->range.start_ns)
			break;
		if (handler_lasts(model, it, irq, end_ns))
			return if_sure(model, it);
	}
	return NULL;
}

/* A request that waited for a place in the queue is completed after the sleep. */
static const struct block_request *next_request(const GArray *requests, task_id task,
						struct range sleep)
{
	size_t first = array_first_from(requests, sleep.end_ns);

	for (size_t i = first; i < requests->len && i - first < MOST_SEARCHED; i++)
		if (request_at(requests, i)->task == task &&
		    request_at(requests, i)->queued_ns <= sleep.start_ns)
			return request_at(requests, i);
	return NULL;
}

static const struct block_request *last_request(const GArray *requests, task_id task,
						struct range sleep)
{
	size_t end = array_first_from(requests, sleep.end_ns);

	for (size_t i = end;
	     i && end - i < MOST_SEARCHED && request_at(requests, i - 1)->done_ns >= sleep.start_ns;
	     i--)
		if (request_at(requests, i - 1)->task == task)
			return request_at(requests, i - 1);
	return NULL;
}

const struct block_request *awaited_request(const struct model *model, task_id task,
					    const struct blocked *sleep)
{
	const GArray *requests = requests_of(model);
	const struct block_request *request;

	if (!requests)
		return NULL;
	if (sleep->stack->awaits_slot)
		request = next_request(requests, task, sleep->range);
	else
		request = waking_request(model, task, sleep)
				  ?: last_request(requests, task, sleep->range);
	return request ? if_sure(model, request) : NULL;
}

object_id device_of(const struct model *model, const struct block_request *request)
{
	return request ? wait_log_device(model->cause_logs->waits, request->device) : NO_OBJECT;
}

struct rival {
	task_id task;
	uint64_t work;
};

/* The requests that were queued before one, and completed while it was open. */
struct queue {
	uint64_t own_work, others_work;
	uint64_t until_ns; /* when the last of the others' was completed */
	struct rival rivals[MOST_TASKS];
};

static uint64_t work_of(const struct block_request *request)
{
	return BYTES_PER_REQUEST + (uint64_t)request->bytes;
}

static void add_rival(struct queue *queue, const struct block_request *request)
{
	queue->others_work += work_of(request);
	queue->until_ns = MAX(queue->until_ns, request->done_ns);
	for (struct rival *it = queue->rivals; it < queue->rivals + MOST_TASKS; it++) {
		if (it->task == NO_TASK || it->task == request->task) {
			*it = (struct rival){ request->task, it->work + work_of(request) };
			break;
		}
	}
}

static struct queue queue_before(const GArray *requests, const struct block_request *request,
				 task_id sleeper)
{
	struct queue queue = { work_of(request) };
	size_t end = request - request_at(requests, 0);

	for (size_t i = end; i && end - i < MOST_SEARCHED &&
			     request_at(requests, i - 1)->done_ns > request->queued_ns;
	     i--) {
		const struct block_request *it = request_at(requests, i - 1);

		if (it->device != request->device || it->queued_ns >= request->queued_ns)
			continue;
		if (it->task == sleeper || it->task == request->task)
			queue.own_work += work_of(it);
		else
			add_rival(&queue, it);
	}
	return queue;
}

/* A chain that starts with a wait that has no words is told by its end's task, as the sleeper. */
static bool may_name_another(const struct wait *wait)
{
	return !wait->depth || (wait->link - wait->depth)->via != NO_CAUSE;
}

bool claim_behind(const struct wait *wait, const struct block_request *request, struct claim *claim)
{
	const struct model *model = wait->model;

	/* A device that serves many requests at once may be no slower for those ahead. */
	if (!request || request->alone || !may_name_another(wait) ||
	    request->done_ns - request->queued_ns <
		    2 * block_alone_ns(model->cause_logs->blocks, request->device))
		return false;

	struct queue queue = queue_before(requests_of(model), request, wait->link->task);
	const struct rival *largest = queue.rivals;

	if (queue.others_work < TIMES_OWN_WORK * queue.own_work ||
	    queue.until_ns <= wait->range.start_ns)
		return false;
	for (const struct rival *it = queue.rivals; it < queue.rivals + MOST_TASKS; it++)
		largest = it->work > largest->work ? it : largest;
	claim->task = model_owner(model, largest->task);
	claim->until_ns = MIN(claim->until_ns, queue.until_ns);
	return true;
}

void advise_on_queue(struct diagnosis *diagnosis, cause_key key)
{
	g_autofree char *rival = task_at_end(diagnosis, key);

	if (g_str_has_prefix(rival, "kworker/"))
		diagnosis_advise(
			diagnosis, "smooth_writeback",
			"The requests of %s are most likely dirty pages being written back: have "
			"the kernel start on them sooner (vm.dirty_background_bytes), or limit the "
			"task that writes them (io.max).",
			rival);
	else
		diagnosis_advise(diagnosis, "limit_io",
				 "Limit the I/O of %s (a cgroup's io.max or io.latency, or ionice "
				 "under BFQ), or move it to another device.",
				 rival);
}

void tell_call_and_device(struct diagnosis *diagnosis, const struct cause_kind *kind)
{
	const struct model *model = diagnosis->model;
	const struct blocked *sleep = worst_sleep(diagnosis, kind);

	if (!sleep || diagnosis->meaning)
		return;

	object_id device = device_of(model, awaited_request(model, diagnosis->worst.victim, sleep));
	GString *text = g_string_new("The longest of these waits was");

	if (device == cause_object(diagnosis->lead->key))
		device = NO_OBJECT; /* the verdict has named it */
	if (sleep->call)
		g_string_append_printf(text, " in %s()", sleep->call);
	if (sleep->object != NO_NAME && sleep->object != cause_object(diagnosis->lead->key))
		g_string_append_printf(text, " on %s", model_text(model, sleep->object));
	if (device != NO_OBJECT)
		g_string_append_printf(text, "%s for the device %s", sleep->call ? "," : "",
				       model_text(model, device));
	g_string_append_c(text, '.');
	diagnosis->meaning = g_string_free(text, !sleep->call && device == NO_OBJECT);
	if (diagnosis->choice.matters && is_paused(model, sleep->range))
		diagnosis_suggest(diagnosis, "--io", "whose requests the device served meanwhile");
}
