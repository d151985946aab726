/* Which task a request is put down to, when its thread serves others meanwhile. */
#include "tests/support/script.h"
#include "tests/support/test.h"

/*
 * Thread 7 sends request 1 to task 100, which takes 50 ms, and request 2 to task 101, which takes
 * 2 ms. One of them wakes it, and the other's reply is there by then.
 */
static json_t *report_on_proxy(int waker)
{
	struct script script = script_start();

	script_switch(&script, "R", 100, 1);
	script_switch(&script, "S", 101, 1);
	script_switch(&script, "S", 7, 1);
	script_mark(&script, "S|7|get|1", 100);
	script_wake(&script, 100);
	script_switch(&script, "S", 100, 48000);
	script_wake(&script, 7);
	script_switch(&script, "R", 102, 3000);
	script_switch(&script, "S", 7, 0);
	script_mark(&script, "S|7|get|2", 100);
	script_wake(&script, 101);
	script_switch(&script, "S", 101, 2000);
	if (waker == 100)
		script_switch(&script, "S", 100, 10);
	script_wake(&script, 7);
	script_switch(&script, "S", 7, 100);
	script_mark(&script, "F|7|get|1", 100);
	script_mark(&script, "F|7|get|2", 100);

	g_autofree char *trace = script_save(&script, "proxy.txt");

	return shell_json(CPFTRACE " report %s --span get --json --intervals all", trace);
}

static void a_reply_to_another_request_is_not_followed(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) by_slow = report_on_proxy(100);
	g_autoptr(json_t) by_fast = report_on_proxy(101);
	json_t *unsure = json_at(by_fast, "groups.0.intervals.0");

	assert_int_equal(number_at(by_slow, "groups.0.intervals.0.causes.0.tid"), 100);
	assert_int_equal(number_at(by_fast, "groups.0.intervals.1.causes.0.tid"), 101);
	assert_string_equal(text_at(unsure, "causes.0.mechanism"), "suspended");
	assert_true(json_is_null(json_at(unsure, "causes.0.tid")));
	assert_int_equal(number_at(unsure, "causes.0.ns"), 53100000);
	assert_int_equal(number_at(unsure, "state_ns.runnable"), 0);

	/* Task 100 was set to work before request 2 began. */
	assert_true(json_is_null(json_at(by_slow, "groups.0.intervals.1.causes.0.tid")));
}

/* The running task sends a packet over loopback, which wakes nobody. */
static void script_send(struct script *script)
{
	script_event(script, "netif_rx: dev=lo skbaddr=0 len=90");
	script_event(script, "softirq_entry: vec=3 [action=NET_RX]");
	script_event(script, "softirq_exit: vec=3 [action=NET_RX]");
}

/*
 * As above, task 101 wakes thread 7. Before that runs, task 100 sends a packet, and so does `other`
 * unless it is 0. Task 102 is set to work together with task 100, and task 103 never is.
 * Gives the largest cause of request 1.
 */
static json_t *cause_with_silent_reply(int other)
{
	struct script script = script_start();

	script_switch(&script, "R", 100, 1);
	script_switch(&script, "S", 101, 1);
	script_switch(&script, "S", 102, 1);
	script_switch(&script, "S", 103, 1);
	script_switch(&script, "R", 7, 1);
	script_mark(&script, "S|7|get|1", 100);
	script_wake(&script, 100);
	script_wake(&script, 102);
	script_switch(&script, "S", 100, 48000);
	script_wake(&script, 7);
	script_switch(&script, "R", 7, 0);
	script_mark(&script, "S|7|get|2", 100);
	script_wake(&script, 101);
	script_switch(&script, "S", 101, 2000);
	script_wake(&script, 7);
	script_switch(&script, "S", 100, 10);
	script_send(&script);
	if (other) {
		script_switch(&script, "S", other, 10);
		script_send(&script);
	}
	script_switch(&script, "S", 7, 100);
	script_mark(&script, "F|7|get|1", 100);
	script_mark(&script, "F|7|get|2", 100);

	g_autofree char *trace = script_save(&script, "silent.txt");
	g_autoptr(json_t) json =
		shell_json(CPFTRACE " report %s --span get --json --intervals all", trace);

	return json_incref(json_at(json, "groups.0.intervals.0.causes.0"));
}

static void a_reply_that_wakes_nobody_counts_if_it_is_the_only_one(G_GNUC_UNUSED void **state)
{
	g_autoptr(json_t) alone = cause_with_silent_reply(0);

	assert_int_equal(number_at(alone, "tid"), 100);
	assert_int_equal(number_at(alone, "ns"), 50110000);
	for (int other = 102; other <= 103; other++) {
		g_autoptr(json_t) unsure = cause_with_silent_reply(other);

		assert_string_equal(text_at(unsure, "mechanism"), "suspended");
		assert_true(json_is_null(json_at(unsure, "tid")));
	}
}

#define ACCEPT "sys_enter_accept4: fd: 0x00000003, upeer_sockaddr: 0x0"

/*
 * Plays words, with tasks 100 to 102 asleep and thread 7 running. "S|7|get|1" and "enter 1" are
 * lines, "+100" wakes a task, "@100" sleeps and gives it the CPU, and a number lets microseconds
 * pass. Gives the task that request 1's largest cause names, or 0.
 */
static int64_t culprit(const char *words)
{
	g_auto(GStrv) all = g_strsplit(words, ",", -1);
	struct script script = script_start();

	for (int tid = 100; tid <= 102; tid++)
		script_switch(&script, tid == 100 ? "R" : "S", tid, 1);
	script_switch(&script, "S", 7, 1);
	for (char **it = all; *it; it++) {
		const char *word = g_strstrip(*it);
		int number = (int)strtol(word + !g_ascii_isdigit(*word), NULL, 10);
		g_autofree char *line =
			g_strconcat(strchr(word, '|') ? "" : "cpftrace:", word, NULL);

		if (*word == '+')
			script_wake(&script, number);
		else if (*word == '@')
			script_switch(&script, "S", number, 0);
		else if (g_ascii_isdigit(*word))
			script.us += number;
		else if (g_str_equal(word, "send"))
			script_send(&script);
		else if (g_str_equal(word, "accept"))
			script_event(&script, ACCEPT);
		else
			script_mark(&script, line, 0);
		script.us += 10;
	}

	g_autofree char *trace = script_save(&script, "words.txt");
	g_autoptr(json_t) json =
		shell_json(CPFTRACE " report %s --span get --json --intervals all", trace);
	json_t *interval;
	size_t i;

	json_array_foreach(json_at(json, "groups.0.intervals"), i, interval)
		if (g_str_equal(text_at(interval, "id"), "1"))
			return json_integer_value(json_at(interval, "causes.0.tid"));
	return -1;
}

/* Request 2 ends after request 1 has been sent to task 100, and its client, task 101, is woken. */
#define CLIENT_ANSWERED "S|7|get|2, S|7|get|1, +100, +101, F|7|get|2, @100, @101, 50000, +7, "

static void a_client_that_comes_back_is_not_blamed(G_GNUC_UNUSED void **state)
{
	assert_int_equal(culprit(CLIENT_ANSWERED "@100, send, @7, F|7|get|1"), 0);
	assert_int_equal(culprit(CLIENT_ANSWERED "@7, F|7|get|1, accept"), 0);
	assert_int_equal(culprit(CLIENT_ANSWERED "@7, S|7|get|3, F|7|get|1"), 0);

	/* Nothing else came, so task 101 was what request 1 awaited. */
	assert_int_equal(culprit(CLIENT_ANSWERED "@7, F|7|get|1"), 101);
}

/* Task 101 is at work by itself. */
#define STRANGER "+101, S|7|get|2, S|7|get|1, +100, @100, @101, 50000, +7, "

static void a_stranger_is_followed_only_if_nothing_else_came(G_GNUC_UNUSED void **state)
{
	assert_int_equal(culprit(STRANGER "@7, F|7|get|1"), 101);
	assert_int_equal(culprit(STRANGER "@100, send, @7, F|7|get|1"), 0);
	assert_int_equal(culprit(STRANGER "@7, accept, F|7|get|1"), 0);
}

static void a_lone_request_is_not_put_down_to_a_connection(G_GNUC_UNUSED void **state)
{
	assert_int_equal(culprit("+101, S|7|get|1, +100, @100, @101, 50000, +7, @7, accept, "
				 "@100, 1000, +7, @7, F|7|get|1"),
			 100);
}

/* Task 101 is set to work for request 2 at once, and task 100 for request 1 after a wait. */
#define TWINS "S|7|get|1, S|7|get|2, +101, +102, @101, @102, +7, @7, +100, @100, 50000, "

static void requests_that_begin_and_end_together_are_not_told_apart(G_GNUC_UNUSED void **state)
{
	assert_int_equal(culprit(TWINS "+7, @101, send, @7, F|7|get|1, F|7|get|2"), 0);
	assert_int_equal(culprit(TWINS "@101, +7, @7, F|7|get|1, F|7|get|2"), 0);
}

/* Task 8 has woken the thread before. It is then set to work, and may reply without a trace. */
#define PEER_KNOWN "@8, +7, @7, "

static void a_peer_that_ran_may_have_replied_unseen(G_GNUC_UNUSED void **state)
{
	assert_int_equal(culprit(PEER_KNOWN
				 "+101, S|7|get|2, S|7|get|1, +8, @101, 50000, +7, @7, F|7|get|1"),
			 101);
	assert_int_equal(
		culprit(PEER_KNOWN
			"+101, S|7|get|2, S|7|get|1, +8, @101, 50000, +7, @8, @7, F|7|get|1"),
		0);
	assert_int_equal(
		culprit(PEER_KNOWN
			"S|7|get|1, +8, S|7|get|2, +101, @101, 50000, +7, @8, @7, F|7|get|1"),
		0);
	assert_int_equal(culprit(PEER_KNOWN "+101, S|7|get|1, +8, leave 1, @101, 50000, +7, @8, "
					    "@7, enter 1, F|7|get|1"),
			 0);
}

#define SUSPENDED "+101, S|7|get|1, leave 1, @101, 50000, +7, "

static void a_loop_s_waker_counts_only_for_the_request_that_it_resumed(G_GNUC_UNUSED void **state)
{
	assert_int_equal(culprit(SUSPENDED "@7, enter 1, F|7|get|1"), 101);
	assert_int_equal(culprit(SUSPENDED "@7, S|7|get|2, F|7|get|2, enter 1, F|7|get|1"), 0);
	assert_int_equal(culprit(SUSPENDED "@7, accept, enter 1, F|7|get|1"), 0);
	assert_int_equal(culprit("+100, " SUSPENDED "@100, send, @7, enter 1, F|7|get|1"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reply_to_another_request_is_not_followed),
		cmocka_unit_test(a_reply_that_wakes_nobody_counts_if_it_is_the_only_one),
		cmocka_unit_test(a_client_that_comes_back_is_not_blamed),
		cmocka_unit_test(a_stranger_is_followed_only_if_nothing_else_came),
		cmocka_unit_test(a_lone_request_is_not_put_down_to_a_connection),
		cmocka_unit_test(requests_that_begin_and_end_together_are_not_told_apart),
		cmocka_unit_test(a_peer_that_ran_may_have_replied_unseen),
		cmocka_unit_test(a_loop_s_waker_counts_only_for_the_request_that_it_resumed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
