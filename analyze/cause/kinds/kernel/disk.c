/* A wait for a read or a write: by the device, behind other tasks, at io.max, or in the journal. */
#include "base/search.h"
#include "cause/common/device_queue.h"
#include "cause/words.h"

#include <string.h>

enum {
	OWN,
	BEHIND,
	THROTTLED,
	JOURNAL,
	SERVER,
};

/* The workqueue kthrotld submits what io.max held back. Queueing its work wakes a worker. */
static const struct kind_event events[] = {
	{ { "workqueue:workqueue_queue_work",
	    EVENT_EXTRA,
	    0,
	    { FIELD_STRING("workqueue") },
	    { "%* workqueue=%0 req_cpu=%*" } },
	  RECORD_BY_FEATURE },
};

#define WAKES_WITHIN_NS (100 * NS_PER_US)

struct release_by {
	uint64_t time_ns;
	int32_t worker; /* its tid; 0 until it is woken */
	uint16_t cpu;
};

struct log {
	struct names *names;
	GArray *releases; /* struct release_by */
};

static void *create(const struct facts *facts)
{
	struct log log = { facts->names, g_array_new(FALSE, FALSE, sizeof(struct release_by)) };

	return g_memdup2(&log, sizeof(log));
}

static void destroy(void *pointer)
{
	struct log *log = pointer;

	g_array_unref(log->releases);
	g_free(log);
}

static void on_event(void *pointer, int row, const struct event *event, G_GNUC_UNUSED task_id task)
{
	struct log *log = pointer;

	if (row != CORE_EVENT) {
		if (!strcmp(names_text(log->names, extra_value(event, 0)), "kthrotld"))
			g_array_append_vals(log->releases,
					    &(struct release_by){ event->time_ns, 0, event->cpu },
					    1);
		return;
	}
	if (!log->releases->len)
		return;

	struct release_by *last =
		&g_array_index(log->releases, struct release_by, log->releases->len - 1);

	if (!last->worker && last->cpu == event->cpu &&
	    event->time_ns < last->time_ns + WAKES_WITHIN_NS)
		last->worker = event->wake.tid;
}

static bool stayed_awake(const struct model *model, task_id task, struct range range)
{
	struct task_walk walk;

	for (task_walk(&walk, model, task, range); task_next(&walk);)
		if (walk.slice.state == STATE_SLEEPING &&
		    walk.slice.whole.start_ns > range.start_ns)
			return false;
	return true;
}

#define RELEASES_SEARCHED 8

static bool was_held_back(const struct log *log, const struct model *model,
			  const struct block_request *request)
{
	size_t end = array_first_from(log->releases, request->queued_ns);

	for (size_t i = end; i && end - i < RELEASES_SEARCHED; i--) {
		const struct release_by *it =
			&g_array_index(log->releases, struct release_by, i - 1);

		reach_need(model->reach,
			   (struct range){ it->time_ns, it->time_ns + WAKES_WITHIN_NS });
		if (it->worker == model->tasks[request->task]->tid)
			return stayed_awake(model, request->task,
					    (struct range){ it->time_ns, request->queued_ns });
	}
	return false;
}

static void claim_request(const struct log *log, const struct wait *wait,
			  const struct blocked *blocked, const struct block_request *request,
			  struct claim *claim)
{
	if (request && wait->range.start_ns < request->queued_ns &&
	    was_held_back(log, wait->model, request)) {
		claim->mechanism = THROTTLED;
		claim->object = cgroup_of(wait);
		claim->until_ns = MIN(claim->until_ns, request->queued_ns);
	} else if (claim_behind(wait, request, claim)) {
		claim->mechanism = BEHIND;
		claim->object = device_of(wait->model, request);
	} else {
		claim->object = file_of(blocked) ?: device_of(wait->model, request);
	}
}

static bool classify(const void *log, const struct wait *wait, struct claim *claim)
{
	const struct blocked *blocked = blocked_in(wait);
	enum kernel_site site = kernel_site_of(wait, blocked);

	if (site == IN_JOURNAL || site == IN_FILE_SERVER) {
		claim->mechanism = site == IN_JOURNAL ? JOURNAL : SERVER;
		claim->object = file_of(blocked);
		claim->follow = working_waker(wait);
		return true;
	}
	if (!blocked)
		return false;

	/* Asynchronous I/O is awaited in other calls, and known by what ends the wait. */
	const struct block_request *request = (site == IN_IO ? awaited_request : waking_request)(
		wait->model, wait->link->task, blocked);

	/* A page or a buffer that a task unlocks was not waiting for a device. */
	if (!request && (site != IN_IO || working_waker(wait) != NO_TASK))
		return false;
	claim_request(log, wait, blocked, request, claim);
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	g_autofree char *task = diagnosis_victim(diagnosis);
	const char *object = cause_object_name(diagnosis->model, key);

	switch (mechanism_number(key)) {
	case BEHIND:
		advise_on_queue(diagnosis, key);
		break;
	case THROTTLED:
		diagnosis_advise(diagnosis, "raise_io_limit",
				 "Raise io.max of the cgroup %s%s, or of the parent that sets it.",
				 object ? "" : "of ", object ?: task);
		break;
	case JOURNAL:
		diagnosis_advise(
			diagnosis, "avoid_journal",
			"Change no metadata here (preallocate the file, mount with noatime or "
			"lazytime), or keep tasks that write much on another file system.");
		break;
	case SERVER:
		diagnosis_advise(diagnosis, "use_local_file",
				 "Keep %s on a local file system, or look at its server.",
				 object ?: "the files");
		break;
	default:
		diagnosis_advise(diagnosis, "avoid_disk",
				 "Have %s wait for fewer requests: cache the data or read it "
				 "ahead, use larger requests, or do the I/O in the background.",
				 task);
	}
}

extern const struct cause_kind disk_kind;

static void review(G_GNUC_UNUSED const void *log, struct diagnosis *diagnosis)
{
	tell_call_and_device(diagnosis, &disk_kind);
}

const struct cause_kind disk_kind = {
	.name = "disk",
	.mechanisms = {
		[OWN] = KERNEL_WAIT("disk", CAUSE_IO, "waiting for the disk[ ({object})]"),
		[BEHIND] = KERNEL_WAIT("disk", CAUSE_IO, "waiting for the disk[ {object}] behind the requests of {task}"),
		[THROTTLED] = KERNEL_WAIT("disk", CAUSE_IO, "held back by the I/O limit of its cgroup[ {object}]"),
		[JOURNAL] = KERNEL_WAIT("disk", CAUSE_IO, "waiting for the file system's journal[ ({object})]"),
		[SERVER] = KERNEL_WAIT("disk", CAUSE_IO, "waiting for a network or FUSE file system[ ({object})]", .followed = "whose server {task} was"),
	},
	.events = events,
	.event_count = G_N_ELEMENTS(events),
	.core_events = EVENT_BIT(EVENT_WAKING),
	.create = create,
	.on_event = on_event,
	.destroy = destroy,
	.is_present = has_stacks,
	.situations = ASK_ASLEEP,
	.classify = classify,
	.object_name = object_is_name,
	.review = review,
	.advise = advise,
};
