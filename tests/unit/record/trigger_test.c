/* How a watch finds intervals as the events arrive. */
#include "tests/support/test.h"

#include "cmd/record/flight/trigger.h"
#include "sched/event_mark.h"
#include "trace/marker.h"

struct fixture {
	struct notes notes;
	struct trigger *trigger;
	GString *found; /* "TID:START-END " for each interval */
};

static void list_interval(void *found, const struct live_interval *interval)
{
	g_string_append_printf(found, "%d:%u-%u ", interval->tid,
			       (unsigned int)interval->time.start_ns,
			       (unsigned int)interval->time.end_ns);
}

static struct fixture *fixture_new(struct notes notes)
{
	struct fixture *it = g_new(struct fixture, 1);

	it->notes = notes;
	it->found = g_string_new(NULL);
	it->trigger = trigger_new(&it->notes, true, list_interval, it->found);
	return it;
}

static void fixture_free(struct fixture *it)
{
	trigger_free(it->trigger);
	g_string_free(it->found, true);
	g_free(it);
}
DEFINE_AUTOPTR(fixture, fixture_free)

/* Feeds one marker, or the thread's exit if `text` is NULL. Each has a table of names of its own.
 */
static void feed(struct fixture *it, uint64_t time_ns, int32_t tid, const char *text)
{
	g_autoptr(names) names = names_new();
	struct event event = { time_ns, tid, .kind = EVENT_EXIT };

	if (text)
		marker_parse(&event, names, text, strlen(text));
	trigger_feed(it->trigger, names, &event, 1);
}

static void start_thread(struct fixture *it, uint64_t time_ns, int32_t tid)
{
	trigger_feed(it->trigger, NULL,
		     &(struct event){ time_ns, 7, .kind = EVENT_FORK,
				      .fork = { tid, .is_thread = true } },
		     1);
}

static void checkpoints_pair_by_thread(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .from = "a", .to = "b" });

	feed(it, 100, 7, "a");
	feed(it, 150, 8, "a");
	feed(it, 200, 7, "other");
	feed(it, 300, 7, "b");
	feed(it, 450, 8, "b");
	assert_string_equal(it->found->str, "7:100-300 8:150-450 ");
	assert_int_equal(trigger_durations(it->trigger)->count, 2);
	assert_int_equal(trigger_durations(it->trigger)->max_ns, 300);
}

static void without_names_all_count_but_the_way_back(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ 0 });
	struct live_interval open;

	feed(it, 100, 7, "a");
	feed(it, 110, 7, "b");
	feed(it, 200, 7, "a");
	assert_true(trigger_oldest_open(it->trigger, 0, &open));
	assert_string_equal(open.to, "b");
	feed(it, 210, 7, "b");
	assert_false(trigger_oldest_open(it->trigger, 0, &open));
	feed(it, 300, 7, "B|7|job");
	feed(it, 310, 7, "S|7|get|1");
	feed(it, 320, 7, "E|7");
	feed(it, 330, 7, "F|7|get|1");
	assert_string_equal(it->found->str, "7:100-110 7:200-210 7:300-320 7:310-330 ");
}

static void a_stuck_worker_is_restated_until_it_exits(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .span = "get" });
	g_autoptr(names) names = names_new();

	start_thread(it, 50, 8);
	feed(it, 100, 7, "S|7|export|5");
	feed(it, 110, 7, "cpftrace:queue 5");
	feed(it, 120, 8, "cpftrace:enter 5");

	g_autoptr(GArray) stuck = trigger_restate(it->trigger, 1000, names);
	const struct event *events = (struct event *)stuck->data;

	assert_int_equal(stuck->len, 2);
	assert_true(events[0].mark.role == MARK_WORKER && events[0].mark.pid == 8);
	assert_true(events[1].mark.role == MARK_SERVING && events[1].mark.id == 5);
	assert_string_equal(names_text(names, events[1].mark.name), "export");
	feed(it, 2000, 8, NULL);

	g_autoptr(GArray) gone = trigger_restate(it->trigger, 3000, names);

	assert_int_equal(gone->len, 0);
}

static void only_the_named_span_is_an_interval(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .span = "job" });

	feed(it, 100, 7, "B|7|job");
	feed(it, 110, 7, "B|7|step");
	feed(it, 120, 7, "E|7");
	feed(it, 130, 7, "E|7");
	trigger_advance(it->trigger, 200);
	assert_string_equal(it->found->str, "7:100-130 ");
}

static void requests_of_the_span_s_name_pair_by_id(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .span = "job" });
	struct live_interval open;

	feed(it, 100, 7, "S|7|job|1");
	feed(it, 110, 7, "S|7|job|2");
	feed(it, 115, 7, "S|7|other|2");
	feed(it, 120, 7, "F|7|job|1");
	feed(it, 130, 7, "F|7|other|2");
	trigger_advance(it->trigger, 200);
	assert_string_equal(it->found->str, "7:100-120 ");
	assert_true(trigger_oldest_open(it->trigger, 0, &open));
	assert_int_equal(open.time.start_ns, 110);
}

static void an_interval_is_open_until_its_thread_exits(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .from = "a", .to = "b" });
	struct live_interval open;

	feed(it, 100, 7, "a");
	feed(it, 200, 8, "a");
	trigger_advance(it->trigger, 500);
	assert_true(trigger_oldest_open(it->trigger, 0, &open));
	assert_true(open.tid == 7 && open.time.start_ns == 100 && open.time.end_ns == 500);
	assert_true(trigger_oldest_open(it->trigger, 101, &open));
	assert_int_equal(open.tid, 8);
	feed(it, 600, 8, NULL);
	trigger_advance(it->trigger, 700);
	assert_false(trigger_oldest_open(it->trigger, 101, &open));
}

static void an_interval_across_lost_events_is_left_out(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .from = "a", .to = "b" });

	feed(it, 100, 7, "a");
	trigger_note_loss(it->trigger, 150);
	feed(it, 200, 7, "b");
	feed(it, 300, 7, "a");
	feed(it, 400, 7, "b");
	trigger_advance(it->trigger, 500);
	assert_string_equal(it->found->str, "7:300-400 ");
	assert_int_equal(trigger_incomplete(it->trigger), 1);
}

static void list_doubt(void *found, const struct live_interval *open)
{
	g_string_append(found, open->across_loss ? "unsure " : "sure ");
}

static void an_interval_that_is_open_across_lost_events_is_unsure(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .from = "a", .to = "b" });
	struct live_interval open;

	feed(it, 100, 7, "a");
	trigger_advance(it->trigger, 120);
	trigger_each_open(it->trigger, list_doubt, it->found);
	trigger_note_loss(it->trigger, 150);
	trigger_advance(it->trigger, 500);
	trigger_each_open(it->trigger, list_doubt, it->found);
	assert_string_equal(it->found->str, "sure unsure ");
	assert_false(trigger_longest_unended(it->trigger, &open));
}

/* The trigger tells only 1,024 names apart. */
static void a_pair_survives_a_flood_of_other_names(void **state G_GNUC_UNUSED)
{
	g_autoptr(fixture) it = fixture_new((struct notes){ .from = "a", .to = "b" });
	char name[16];

	feed(it, 100, 7, "a");
	for (int i = 0; i < 5000; i++) {
		g_snprintf(name, sizeof(name), "name%d", i);
		feed(it, 200 + i, 7, name);
	}
	feed(it, 200000, 7, "b");
	trigger_advance(it->trigger, 300000);
	assert_string_equal(it->found->str, "7:100-200000 ");
}

/* The event's bits lie in one byte after its role; `unplaced` only chooses the task. */
static void a_mark_has_every_flag_of_its_event(void **state G_GNUC_UNUSED)
{
	for (unsigned int bit = 0; bit < CHAR_BIT; bit++) {
		struct event event = { 0 };

		((uint8_t *)&event)[offsetof(struct event, mark.role) + 1] = 1 << bit;

		struct mark mark = mark_of_event(&event, 7);

		assert_int_equal(mark.probe + mark.early + mark.has_id + mark.goroutine +
					 mark.unwinds + mark.negative + mark.of_end,
				 !event.mark.unplaced);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(checkpoints_pair_by_thread),
		cmocka_unit_test(without_names_all_count_but_the_way_back),
		cmocka_unit_test(a_stuck_worker_is_restated_until_it_exits),
		cmocka_unit_test(requests_of_the_span_s_name_pair_by_id),
		cmocka_unit_test(only_the_named_span_is_an_interval),
		cmocka_unit_test(an_interval_is_open_until_its_thread_exits),
		cmocka_unit_test(an_interval_across_lost_events_is_left_out),
		cmocka_unit_test(an_interval_that_is_open_across_lost_events_is_unsure),
		cmocka_unit_test(a_pair_survives_a_flood_of_other_names),
		cmocka_unit_test(a_mark_has_every_flag_of_its_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
