/* A request awaited something. The task on the path to its resumption explains that, if one does.
 */
#include "cause/common/blockers.h"
#include "cause/common/ending.h"
#include "cause/words.h"

enum {
	PLAIN,
	BEHIND,
	FOR_TASK,
	FOR_TIMER,
	FOR_MACHINE,
	AMONG_REQUESTS,
};

/* The tasks of one name add up, as a server's threads or its forked children should. */
static object_id name_of(const struct model *model, task_id task)
{
	return steps_last(&model->tasks[task]->names);
}

static bool classify(G_GNUC_UNUSED const void *log, const struct wait *wait, struct claim *claim)
{
	const struct awaited *awaited = wait->awaited;

	if (!awaited)
		return false;
	if (awaited->task == NO_TASK) {
		claim->mechanism = awaited->event == AWAITED_TIMER     ? FOR_TIMER
				   : awaited->event == AWAITED_MACHINE ? FOR_MACHINE
								       : AMONG_REQUESTS;
		return awaited->event != AWAITED_UNKNOWN;
	}
	claim->mechanism = awaited->serves ? BEHIND : FOR_TASK;
	claim->object = awaited->serves ? awaited->request : name_of(wait->model, awaited->task);
	claim->follow = awaited->task;
	return true;
}

static void advise(G_GNUC_UNUSED const void *log, cause_key key, struct diagnosis *diagnosis)
{
	ptrdiff_t mechanism = cause_mechanism(key) - cause_kind_of(key)->mechanisms;
	g_autofree char *peer = awaited_task(diagnosis, key);

	if (mechanism == BEHIND)
		advise_on_handler(diagnosis, key);
	else if (mechanism == FOR_MACHINE)
		advise_on_remote(diagnosis, NULL);
	else if (mechanism == FOR_TASK && peer)
		diagnosis_advise(diagnosis, "speed_up_task",
				 "Look at why %s takes so long to answer, or do not wait for it.",
				 peer);
	else if (mechanism == AMONG_REQUESTS)
		diagnosis_advise(diagnosis, "look_at_request",
				 "Look in the program's log for what the request awaited, or "
				 "record with fewer requests at once.");
	else
		diagnosis_advise(diagnosis, "look_at_request",
				 "Look in the program's log for what the request awaited, such as "
				 "a client, an upstream server or a timeout.");
}

const struct cause_kind suspended_kind = {
	.name = "suspended",
	.mechanisms = {
		[PLAIN] = { .name = "suspended",
			    .family = CAUSE_SLEEP,
			    .label = "suspended",
			    .clause = "suspended, for something that the trace does not show" },
		[BEHIND] = { .name = "suspended",
			     .family = CAUSE_SLEEP,
			     .label = "suspended behind [{object} ]requests",
			     .clause = "suspended behind [{object} ]requests",
			     .followed = "in which {task} was",
			     .behind_request = true },
		[FOR_TASK] = { .name = "suspended",
			       .family = CAUSE_SLEEP,
			       .label = "suspended, waiting for {object}",
			       .clause = "suspended",
			       .followed = "waiting for {task}, which was" },
		[FOR_TIMER] = { .name = "suspended",
				.family = CAUSE_SLEEP,
				.label = "suspended until a timer",
				.clause = "suspended until a timer" },
		[FOR_MACHINE] = { .name = "suspended",
				  .family = CAUSE_SLEEP,
				  .label = "suspended for another machine",
				  .clause = "suspended until a packet came from another machine" },
		[AMONG_REQUESTS] = { .name = "suspended",
				     .family = CAUSE_SLEEP,
				     .label = "suspended among other requests",
				     .clause = "suspended on a thread that requests share, and the trace does not show which of its events were for which" },
	},
	.without_thread = true,
	.situations = ASK(WHEN_SUSPENDED),
	.takes_rest = ASK(WHEN_SUSPENDED),
	.classify = classify,
	.object_name = object_is_name,
	.advise = advise,
};
