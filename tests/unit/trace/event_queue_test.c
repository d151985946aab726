#include "tests/support/test.h"
#include "trace/event_queue.h"

#define EVENTS 300000
#define FEED 300

struct counter {
	uint64_t seen, limit;
	bool in_order;
	bool with_bypass;
};

static bool count_events(void *context, const struct event *events, size_t count, GError **error)
{
	struct counter *counter = context;

	for (size_t i = 0; i < count; i++)
		counter->in_order &= events[i].time_ns == counter->seen++;
	return counter->seen <= counter->limit || fail(error, "too many");
}

static bool feed_all(struct counter *counter, GError **error)
{
	struct event_queue *event_queue = event_queue_new(count_events, counter);
	struct event events[FEED] = { 0 };
	bool ok = true;

	for (uint64_t done = 0; ok && done < EVENTS; done += FEED) {
		for (size_t i = 0; i < FEED; i++)
			events[i].time_ns = done + i;
		event_queue_bypass(event_queue, counter->with_bypass && done / (EVENTS / 6) % 2);
		ok = event_queue_feed(event_queue, events, FEED, error);
	}
	return event_queue_finish(event_queue, ok ? error : NULL) && ok;
}

static void every_event_arrives_in_order(G_GNUC_UNUSED void **state)
{
	for (int with_bypass = 0; with_bypass < 2; with_bypass++) {
		struct counter counter = { 0, EVENTS, true, with_bypass };

		assert_true(feed_all(&counter, NULL));
		assert_int_equal(counter.seen, EVENTS);
		assert_true(counter.in_order);
	}
}

static void a_failure_comes_back_whenever_it_happens(G_GNUC_UNUSED void **state)
{
	static const uint64_t limits[] = { 10, EVENTS / 2 - 1, EVENTS / 2, EVENTS - 1 };

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(limits); i++) {
		g_autoptr(GError) error = NULL;
		struct counter counter = { .limit = limits[i / 2], .with_bypass = i % 2 };

		assert_false(feed_all(&counter, &error));
		assert_string_equal(error->message, "too many");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_arrives_in_order),
		cmocka_unit_test(a_failure_comes_back_whenever_it_happens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
