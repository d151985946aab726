#include "tests/support/futexes.h"

static struct stage *play_wait_with(uint32_t value)
{
	return PLAY_WAITS(VARIABLE("table", 8, 56), MARK(100, 0, APP, "a"),
			  SLEEP_IN(105, 1, PEER, "do_nanosleep"),
			  WAIT_AS(FUTEX_WAIT_BITSET_PRIVATE, value, 110, 0, APP),
			  TIMER_WAKES(20 * MS, PEER, 1), RELEASE(20 * MS + 5, 1, PEER, APP, 0),
			  MARK(21 * MS, 0, APP, "b"));
}

static void the_last_reader_is_not_called_the_holder(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_wait_with(2);
	g_auto(diagnosed) it = stage_diagnose(stage, SELECT_ALL);

	assert_wait_words(stage, "waiting for the readers of the read-write lock table, of which "
				 "t11[11] left last, after it was asleep by its own choice");
	assert_string_equal(it.diagnosis->advice.id, "shorten_lock");
}

static void a_writer_is_the_holder(G_GNUC_UNUSED void **state)
{
	g_autoptr(stage) stage = play_wait_with(3);
	g_auto(diagnosed) it = stage_diagnose(stage, SELECT_ALL);

	assert_wait_words(stage, "waiting for the read-write lock table, which t11[11] held while "
				 "it was asleep by its own choice");
	assert_string_equal(it.diagnosis->advice.id, "unlock_before_waiting");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_reader_is_not_called_the_holder),
		cmocka_unit_test(a_writer_is_the_holder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
