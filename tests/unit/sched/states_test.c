/* One scenario for each accounting rule. APP is accounted for from 100 to 200. */
#include "base/parallel.h"
#include "base/warnings.h"
#include "cause/explanation.h"
#include "interval/cpu_use.h"
#include "tests/support/play.h"

enum {
	APP = 10,
	HOG,
	OTHER
};

#define END SEEN(300, 7, 0)

static const struct scenario {
	const char *story;
	struct cue cues[14];
	uint64_t running, runnable, sleeping, blocked, unknown;
	uint64_t behind_hog;
	const char *warning;
} scenarios[] = {
	{ "a preempted thread waits for the CPU; it is not asleep",
	  { START(90, 0, APP), PREEMPT(120, 0, APP, HOG), SLEEP(150, 0, HOG, APP), END },
	  .running = 70,
	  .runnable = 30,
	  .behind_hog = 30 },
	{ "a sleep ends at the wake-up, not when the thread runs again",
	  { START(90, 0, APP), SLEEP(110, 0, APP, HOG), WAKING(140, 0, HOG, APP, 0),
	    PREEMPT(160, 0, HOG, APP), END },
	  .running = 50,
	  .sleeping = 30,
	  .runnable = 20,
	  .behind_hog = 20 },
	{ "without wake-ups, a sleep runs up to the switch-in",
	  { START(90, 0, APP), BLOCK(110, 0, APP, HOG), PREEMPT(160, 0, HOG, APP), END },
	  .running = 50,
	  .blocked = 50,
	  .warning = "no_wakeups" },
	{ "a migration that is part of the wake-up counts from its start",
	  { START(80, 1, HOG), START(90, 0, APP), SLEEP(110, 0, APP, OTHER),
	    WAKING(140, 0, OTHER, APP, 0), MIGRATE(145, 0, OTHER, APP, 1),
	    WAKEUP(150, 0, OTHER, APP, 1), PREEMPT(160, 1, HOG, APP), END },
	  .running = 50,
	  .sleeping = 30,
	  .runnable = 20,
	  .behind_hog = 20 },
	{ "a later migration splits the wait between the two CPUs",
	  { START(80, 1, OTHER), START(90, 0, APP), PREEMPT(110, 0, APP, HOG),
	    MIGRATE(140, 1, OTHER, APP, 1), SLEEP(160, 1, OTHER, APP), END },
	  .running = 50,
	  .runnable = 50,
	  .behind_hog = 30 },
	{ "a sched_waking before the switch-out makes the sleep a wait for a CPU",
	  { START(80, 1, OTHER), START(90, 0, APP), WAKING(108, 1, OTHER, APP, 0),
	    SLEEP(110, 0, APP, HOG), WAKEUP(112, 1, OTHER, APP, 0), PREEMPT(160, 0, HOG, APP),
	    END },
	  .running = 50,
	  .runnable = 50,
	  .behind_hog = 50 },
	{ "a wake-up that completes before the switch-out leaves the sleep a sleep",
	  { START(80, 1, OTHER), START(90, 0, APP), WAKING(104, 1, OTHER, APP, 0),
	    WAKEUP(105, 1, OTHER, APP, 0), SLEEP(110, 0, APP, HOG), WAKING(150, 1, OTHER, APP, 0),
	    PREEMPT(160, 0, HOG, APP), END },
	  .running = 50,
	  .sleeping = 40,
	  .runnable = 10,
	  .behind_hog = 10 },
	{ "a CPU's first switch tells who ran before it",
	  { SEEN(50, 1, 0), PREEMPT(150, 0, APP, HOG), END },
	  .running = 50,
	  .runnable = 50,
	  .behind_hog = 50 },
	{ "any record tells who holds a CPU that never switches",
	  { START(50, 1, HOG), SEEN(250, 0, APP), END },
	  .running = 100 },
	{ "a loss makes the running thread unknown until the flagged record",
	  { START(90, 0, APP), SEEN(120, 0, APP), LOST(170, 0, 120), SEEN(170, 0, APP), END },
	  .running = 50,
	  .unknown = 50,
	  .warning = "lost_events" },
	{ "a sleeper is unknown from a loss on its CPU until its next event",
	  { START(80, 1, OTHER), START(90, 0, APP), SLEEP(110, 0, APP, HOG), SEEN(120, 0, HOG),
	    LOST(150, 0, 120), SEEN(150, 0, HOG), WAKING(170, 1, OTHER, APP, 0),
	    PREEMPT(180, 0, HOG, APP), END },
	  .running = 30,
	  .sleeping = 10,
	  .unknown = 50,
	  .runnable = 10,
	  .behind_hog = 10 },
	{ "a loss on another CPU changes nothing",
	  { START(80, 1, HOG), START(90, 0, APP), LOST(170, 1, 80), SEEN(170, 1, HOG), END },
	  .running = 100 },
	{ "a wake-up that a loss elsewhere may have taken leaves the sleep unknown",
	  { START(80, 1, HOG), WAKING(85, 1, HOG, APP, 0), START(90, 0, APP), SLEEP(110, 0, APP, 0),
	    SEEN(130, 1, HOG), START(160, 0, APP), LOST(190, 1, 130), SEEN(190, 1, HOG), END },
	  .running = 50,
	  .sleeping = 20,
	  .unknown = 30 },
	{ "a missing switch leaves unknown the time between the records around it",
	  { START(90, 0, APP), SEEN(130, 0, APP), SEEN(150, 0, HOG), SLEEP(180, 0, HOG, APP), END },
	  .running = 50,
	  .unknown = 50,
	  .warning = "chain_breaks" },
	{ "a queued thread is unknown with its CPU, and only then",
	  { START(90, 0, APP), PREEMPT(110, 0, APP, HOG), SEEN(130, 0, HOG), SEEN(150, 0, OTHER),
	    SLEEP(180, 0, OTHER, APP), END },
	  .running = 30,
	  .runnable = 50,
	  .unknown = 20,
	  .behind_hog = 20 },
	{ "sched_stat_runtime shows since when a task has been running again",
	  { START(90, 0, APP), SLEEP(110, 0, APP, 0),
	    CUE(160, 0, APP, EVENT_RUNTIME, .task = { APP, 0, 20 }), END },
	  .running = 70,
	  .unknown = 30 },
	{ "a task is never on two CPUs",
	  { START(90, 0, APP), SEEN(120, 0, APP), START(150, 1, APP), END },
	  .running = 70,
	  .unknown = 30,
	  .warning = "chain_breaks" },
	{ "clocks that disagree by a moment break nothing",
	  { START(90, 0, APP), START(150, 1, APP), PREEMPT(152, 0, APP, HOG), END },
	  .running = 100,
	  .warning = "clock_skew" },
	{ "a record that trails its task's switch-out breaks nothing",
	  { START(90, 0, APP), PREEMPT(120, 0, APP, HOG), SEEN(121, 0, APP), SEEN(122, 0, APP),
	    SLEEP(150, 0, HOG, APP), END },
	  .running = 70,
	  .runnable = 30,
	  .behind_hog = 30 },
	{ "a reused tid is another task",
	  { START(90, 0, APP), DIE(120, 0, APP, HOG), FORK(130, 0, HOG, APP),
	    PREEMPT(140, 0, HOG, APP), END },
	  .running = 20,
	  .unknown = 80,
	  .warning = "reused_tids" },
	{ "an exec from a secondary thread keeps the task, though its records change tid early",
	  { START(80, 1, OTHER), START(90, 0, APP), SEEN(130, 0, OTHER), DIE(135, 1, APP, 0),
	    EXEC(150, 0, OTHER, APP), PREEMPT(180, 0, OTHER, HOG), END },
	  .running = 80,
	  .runnable = 20,
	  .behind_hog = 20,
	  .warning = "thread_exec" },
	{ "a wait on a CPU with no records is unknown",
	  { START(90, 0, APP), SLEEP(110, 0, APP, HOG), WAKEUP(140, 0, HOG, APP, 3), END },
	  .running = 10,
	  .sleeping = 30,
	  .unknown = 60 },
};

static void check_scenario(void **state)
{
	const struct scenario *it = *state;
	g_autoptr(stage) stage = play(it->cues, G_N_ELEMENTS(it->cues));
	struct interval interval =
		interval_on_thread(stage_task(stage, APP), (struct range){ 100, 200 });
	g_auto(account) account = account_of(stage->model, &interval, 1);
	uint64_t behind_hog = 0;

	assert_int_equal(account.budget.ns[STATE_RUNNING], it->running);
	assert_int_equal(account.budget.ns[STATE_RUNNABLE], it->runnable);
	assert_int_equal(account.budget.ns[STATE_SLEEPING], it->sleeping);
	assert_int_equal(account.budget.ns[STATE_BLOCKED], it->blocked);
	assert_int_equal(account.budget.ns[STATE_UNKNOWN], it->unknown);
	for (size_t i = 0; i < account.delayed_by->len; i++)
		if (stage->model->tasks[share_at(account.delayed_by, i)->key]->tid == HOG)
			behind_hog = share_at(account.delayed_by, i)->ns;
	assert_int_equal(behind_hog, it->behind_hog);
	if (it->warning)
		assert_int_equal(warnings_count(stage->facts->warnings, it->warning), 1);
	if (!it->unknown)
		assert_int_equal(warnings_count(stage->facts->warnings, "chain_breaks"), 0);
}

/* Only APP's switches are there. HOG is seen twice on CPU 1, a second apart, and then OTHER. */
static void a_filtered_capture_credits_no_long_silence_to_others(G_GNUC_UNUSED void **state)
{
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));
	uint64_t at = NS_PER_S;

	g_array_append_vals(cues,
			    (struct cue[]){ SEEN(at, 1, HOG), START(at, 0, APP),
					    SEEN(2 * at, 1, HOG), SEEN(2 * at + 70, 1, HOG),
					    SEEN(2 * at + 90, 1, OTHER) },
			    5);
	for (at = 3 * NS_PER_S; cues->len < 80; at += 10)
		g_array_append_vals(
			cues,
			(struct cue[]){ SLEEP(at, 0, APP, 0), PREEMPT(at + 5, 0, OTHER + 1, APP) },
			2);

	g_autoptr(stage) stage = play((void *)cues->data, cues->len);
	struct range range = { NS_PER_S, 3 * NS_PER_S };
	g_autoptr(GArray) uses = cpu_uses(stage->model, &range, 1);

	assert_int_equal(budget_of(stage->model, stage_task(stage, APP), range).ns[STATE_RUNNING],
			 2 * NS_PER_S);
	assert_int_equal(budget_of(stage->model, stage_task(stage, HOG), range).ns[STATE_RUNNING],
			 70);
	assert_int_equal(g_array_index(uses, struct cpu_use, 1).unknown_ns, 2 * NS_PER_S - 70);
	assert_int_equal(warnings_count(stage->facts->warnings, "filtered"), 2);
}

static void a_busy_cpu_adds_up_the_same_in_parts(G_GNUC_UNUSED void **state)
{
	const uint64_t turns = 2 * (uint64_t)PARALLEL_STEPS;
	g_autoptr(GArray) cues = g_array_new(FALSE, FALSE, sizeof(struct cue));

	ADD(cues, START(1, 1, OTHER), START(5, 0, APP));
	for (uint64_t at = 10; at <= 10 * turns; at += 10)
		ADD(cues, PREEMPT(at, 0, APP, HOG), PREEMPT(at + 3, 0, HOG, APP));

	g_autoptr(stage) stage = play((void *)cues->data, cues->len);
	g_autoptr(GArray) uses = cpu_uses(stage->model, &(struct range){ 10, 10 * turns + 10 }, 1);
	const struct cpu_use *use = &g_array_index(uses, struct cpu_use, 0);

	assert_int_equal(use->tasks->len, 2);
	assert_int_equal(share_at(use->tasks, 0)->ns, 7 * (turns - 1));
	assert_int_equal(share_at(use->tasks, 1)->ns, 3 * turns);
	assert_int_equal(use->unknown_ns, 7);
	assert_int_equal(share_at(use[1].tasks, 0)->key, stage_task(stage, OTHER));
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(scenarios) + 2] = {
		[G_N_ELEMENTS(scenarios)] =
			cmocka_unit_test(a_filtered_capture_credits_no_long_silence_to_others),
		cmocka_unit_test(a_busy_cpu_adds_up_the_same_in_parts),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
		tests[i] = (struct CMUnitTest){ scenarios[i].story, check_scenario,
						.initial_state = (void *)&scenarios[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
