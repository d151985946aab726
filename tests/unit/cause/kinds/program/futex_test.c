#include "tests/support/futexes.h"

static void a_mutex_names_its_holder_and_what_that_did(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage =
		PLAY_WAITS(MUTEX, SLEEP_IN(105, 1, PEER, "do_nanosleep"), LOCK(110, 0, APP),
			   TIMER_WAKES(185, PEER, 1), RELEASE(190, 1, PEER, APP, 0));

	assert_wait(stage, 80, "futex(cache_lock) 11:sleep");
	assert_wait_words(stage, "waiting for the mutex cache_lock, which t11[11] held while it "
				 "was asleep by its own choice");
}

static void a_mutex_that_changed_hands_is_one_cause_with_each_holder(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage =
		PLAY_WAITS(MUTEX, LOCK(105, 2, OTHER), LOCK(110, 0, APP),
			   RELEASE(170, 1, PEER, OTHER, 2), RELEASE(190, 2, OTHER, APP, 0));

	assert_wait(stage, 80, "futex(cache_lock) 11:work");
}

static void the_variable_tells_the_use(G_GNUC_UNUSED void **state)
{
	static const struct {
		uint64_t offset, size;
		const char *words;
	} cases[] = {
		{ 44, 48,
		  "waiting on the condition it, which t11[11] signalled after it was running" },
		{ 0, 32, "waiting on the semaphore it, which t11[11] posted after it was running" },
		{ 12, 56,
		  "waiting for the read-write lock it, which t11[11] held while it was running" },
		{ 84, 400,
		  "waiting on a lock or condition (it+80), because of t11[11], which was running" },
		{ 84, 0,
		  "waiting on a lock or condition (it+0x50), because of t11[11], which was "
		  "running" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(stage) stage =
			PLAY_WAITS(VARIABLE("it", cases[i].offset, cases[i].size),
				   AWAIT(110, 0, APP), RELEASE(190, 1, PEER, APP, 0));

		assert_wait_words(stage, cases[i].words);
	}
}

static void timeouts_of_the_gil_belong_to_its_holder(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = PLAY_WAITS(VARIABLE("_PyRuntime", 440, 100000), AWAIT(110, 0, APP),
					    TIMER_WAKES(170, APP, 0), AWAIT(175, 0, APP),
					    RELEASE(190, 1, PEER, APP, 0));

	assert_wait(stage, 75, "futex(GIL) 11:work");
}

/* PEER wakes OTHER through either word of the variable, and OTHER holds the lock only briefly. */
static void a_waiter_is_no_holder_of_a_lock_with_two_words(G_GNUC_UNUSED void **state)
{
	const struct object_note *locks[] = { VARIABLE("_PyRuntime", 440, 100000),
					      VARIABLE("table", 8, 56) };
	const char *const chains[] = { "futex(GIL) 11:work", "futex(table) 11:work" };

	for (int i = 0; i < 4; i++) {
		g_autoptr(stage) stage =
			PLAY_WAITS(locks[i / 2], AWAIT(105, 2, OTHER), AWAIT(110, 0, APP),
				   EXTRA(170, 1, PEER, "sys_enter_futex",
					 i % 2 ? WORD_BESIDE(AT) : AT, FUTEX_WAKE_PRIVATE, 1),
				   WOKEN(170, 1, PEER, OTHER, 2), RELEASE(190, 2, OTHER, APP, 0));

		assert_wait(stage, 80, chains[i / 2]);
	}
}

static void a_wait_for_the_gil_that_times_out_is_still_one(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = PLAY_WAITS(VARIABLE("_PyRuntime", 440, 100000), AWAIT(110, 0, APP),
					    TIMER_WAKES(170, APP, 0));

	assert_wait(stage, 60, "futex(GIL)");
}

/* The holder lets go before the waiter sleeps again. After other work, that tells nothing. */
static void the_thread_that_answers_a_timeout_held_the_gil(G_GNUC_UNUSED void **state)
{
	for (int late = 0; late < 2; late++) {
		g_autoptr(stage) stage =
			PLAY_WAITS(VARIABLE("_PyRuntime", 440, 100000), AWAIT(110, 0, APP),
				   TIMER_WAKES(170, APP, 0),
				   EXTRA(late ? 2 * MS : 180, 1, PEER, "sys_enter_futex", AT,
					 FUTEX_WAKE_PRIVATE, 1));

		assert_wait(stage, 60, late ? "futex(GIL)" : "futex(GIL) 11:work");
	}
}

static void a_timeout_stays_one_if_the_task_did_something_after_it(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = PLAY_WAITS(VARIABLE("ready", 40, 48), AWAIT(110, 0, APP),
					    TIMER_WAKES(170, APP, 0), MARK(172, 0, APP, "done"),
					    AWAIT(175, 0, APP), RELEASE(190, 1, PEER, APP, 0));

	assert_wait(stage, 60, "timeout(ready)");
}

static void the_sender_of_a_signal_is_no_holder(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = PLAY_WAITS(MUTEX, LOCK(110, 0, APP), WOKEN(190, 2, OTHER, APP, 0));

	assert_wait(stage, 80, "futex(cache_lock)");
}

static void a_call_before_a_pause_names_no_object(G_GNUC_UNUSED void **state)
{
	const struct range pauses[EVIDENCE_PARTS] = { [EVIDENCE_FUTEXES] = { 100, 250 } };
	g_autoptr(stage) stage = PLAY_PAUSED(
		MUTEX, pauses, EXTRA(95, 0, APP, "sys_enter_futex", AT, FUTEX_WAIT_PRIVATE, 2),
		SLEEP_IN(110, 0, APP, IN_FUTEX), WOKEN(190, 1, PEER, APP, 0));

	assert_wait(stage, 80, "futex 11:work");
}

static void a_join_waits_for_the_thread_that_exits(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = PLAY_WAITS(NULL, WAIT_AS(FUTEX_WAIT_BITSET, PEER, 110, 0, APP),
					    WOKEN(190, 1, PEER, APP, 0), DIE(195, 1, PEER, 0));

	assert_wait_words(stage, "waiting to join a thread, t11[11], which was running");
}

static void anonymous_shared_memory_is_called_that(G_GNUC_UNUSED void **state)
{
	const struct object_note note = { APP, OBJECT_FUTEX, AT, ALL_TIME, "zero" };
	g_autoptr(stage) stage =
		PLAY_WAITS(&note, EXTRA(105, 0, APP, "sys_enter_futex", AT, FUTEX_WAIT, 2),
			   SLEEP_IN(110, 0, APP, IN_FUTEX), WOKEN(190, 1, PEER, APP, 0));

	assert_wait(stage, 80, "futex(shared memory+0x0) 11:work");
}

static void only_a_pause_makes_the_report_ask_for_waits(G_GNUC_UNUSED void **state)
{
	for (int paused = 0; paused < 2; paused++) {
		const struct range pauses[EVIDENCE_PARTS] = { [EVIDENCE_FUTEXES] = { 100,
										     30 * MS } };
		g_autoptr(stage) stage =
			PLAY_PAUSED(NULL, paused ? pauses : NULL, MARK(100, 0, APP, "a"),
				    SLEEP_IN(110, 0, APP, IN_FUTEX),
				    WOKEN(20 * MS, 1, PEER, APP, 0), MARK(21 * MS, 0, APP, "b"));
		g_auto(diagnosed) it = stage_diagnose(stage, SELECT_ALL);

		assert_int_equal(!g_strcmp0(it.diagnosis->next_option, "--waits"), paused);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_mutex_names_its_holder_and_what_that_did),
		cmocka_unit_test(a_mutex_that_changed_hands_is_one_cause_with_each_holder),
		cmocka_unit_test(the_variable_tells_the_use),
		cmocka_unit_test(timeouts_of_the_gil_belong_to_its_holder),
		cmocka_unit_test(a_waiter_is_no_holder_of_a_lock_with_two_words),
		cmocka_unit_test(a_wait_for_the_gil_that_times_out_is_still_one),
		cmocka_unit_test(the_thread_that_answers_a_timeout_held_the_gil),
		cmocka_unit_test(a_timeout_stays_one_if_the_task_did_something_after_it),
		cmocka_unit_test(the_sender_of_a_signal_is_no_holder),
		cmocka_unit_test(a_call_before_a_pause_names_no_object),
		cmocka_unit_test(a_join_waits_for_the_thread_that_exits),
		cmocka_unit_test(anonymous_shared_memory_is_called_that),
		cmocka_unit_test(only_a_pause_makes_the_report_ask_for_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
