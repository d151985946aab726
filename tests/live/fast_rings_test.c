/* The threads' rings alone: this test is the recorder, and decides when it visits them. */
#include "cmd/record/channel.h"
#include "cmd/record/tracefs/preflight.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUBJECT BUILD_DIR "/tests/live/fast/subject"
#define HALF_BYTES (64 << 10)

/* More than a checkpoint and its two signals take, unless the vDSO has to read its clock again. */
#define MOST_STEPS 400

struct rig {
	struct channel *channel;
	pid_t subject;
	uint64_t complete_ns, next_id, losses;
};

/* Entries must come once each, in order, and never from before what a visit called complete. */
static bool on_entries(void *context, int32_t tid, G_GNUC_UNUSED unsigned int cpu,
		       const void *entries, size_t bytes)
{
	struct rig *rig = context;

	assert_int_equal(tid, rig->subject);
	for (size_t at = 0; at < bytes;) {
		struct cpf_entry_ entry = ring_entry_at((const char *)entries + at);

		assert_int_equal(entry.id, rig->next_id++);
		assert_true(entry.time_ns >= rig->complete_ns);
		at += sizeof(entry) + entry.length;
	}
	return true;
}

static void on_loss(void *context, G_GNUC_UNUSED int32_t tid, G_GNUC_UNUSED struct range time)
{
	((struct rig *)context)->losses++;
}

static void visit(struct rig *rig)
{
	static const struct ring_reader reader = { on_entries, on_loss };

	rig->complete_ns = thread_rings_collect(rig->channel->rings, &reader, rig);
}

/* Returns the signal at which the subject has stopped. */
static int resume(const struct rig *rig, int request)
{
	int status;

	assert_int_equal(ptrace(request, rig->subject, 0, 0), 0);
	assert_int_equal(waitpid(rig->subject, &status, 0), rig->subject);
	assert_true(WIFSTOPPED(status));
	return WSTOPSIG(status);
}

static int make_rig(void **state)
{
	struct rig *rig = *state = g_new0(struct rig, 1);

	rig->channel = channel_new(false, HALF_BYTES, NULL);
	return !rig->channel || !channel_seal(rig->channel, -1, -1, NULL, -1, NULL);
}

static int free_rig(void **state)
{
	g_autofree struct rig *rig = *state;

	if (rig->subject > 0 && !kill(rig->subject, SIGKILL))
		waitpid(rig->subject, NULL, 0);
	channel_free(rig->channel);
	return 0;
}

/* Leaves the subject stopped after its first checkpoint. */
static void start_subject(struct rig *rig)
{
	int status;

	if (!CPF_MACHINE_ || !preflight_global_pids())
		skip();
	rig->subject = fork();
	if (!rig->subject) {
		channel_inherit(rig->channel);
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
			execve(SUBJECT, (char *[]){ SUBJECT, "stops", NULL }, (char *[]){ NULL });
		_exit(1);
	}
	assert_int_equal(waitpid(rig->subject, &status, 0), rig->subject);
	if (!WIFSTOPPED(status)) {
		rig->subject = 0;
		skip();
	}
	assert_int_equal(resume(rig, PTRACE_CONT), SIGSTOP);
}

/* Visits after that many instructions of a checkpoint. False if it had fewer. */
static bool visit_after(struct rig *rig, int steps, int visits)
{
	bool is_within = true;

	while (steps-- && is_within)
		is_within = resume(rig, PTRACE_SINGLESTEP) == SIGTRAP;
	while (visits--)
		visit(rig);
	if (is_within)
		assert_int_equal(resume(rig, PTRACE_CONT), SIGWINCH);
	assert_int_equal(resume(rig, PTRACE_CONT), SIGSTOP);
	return is_within;
}

/* After two visits the thread's half is the current one again, and after three it is taken anew. */
static void a_visit_may_come_at_any_instruction(void **state)
{
	struct rig *rig = *state;
	uint64_t passed = 1;

	start_subject(rig);
	for (int visits = 1; visits <= 3; visits++)
		for (int steps = 0; steps < MOST_STEPS; steps++) {
			passed += 2;
			if (!visit_after(rig, steps, visits))
				break;
		}
	visit(rig);
	assert_int_equal(rig->next_id, passed);
	assert_int_equal(rig->losses, 0);
	assert_false(thread_rings_totals(rig->channel->rings).damaged);
}

/* As if the store of the head had stayed in the store buffer for the whole visit. */
static void an_entry_that_is_seen_too_late_is_counted(void **state)
{
	struct rig *rig = *state;
	struct cpf_ring_ *ring = rig->channel->shared->rings;

	start_subject(rig);

	struct cpf_ring_ stored = *ring;

	ring->heads[0] = ring->heads[1] = ring->passed = 0;
	visit(rig);
	stored.turn = ring->turn;
	*ring = stored;
	visit(rig);
	visit(rig);
	assert_int_equal(rig->next_id, 0);
	assert_int_equal(rig->losses, 1);
	assert_int_equal(thread_rings_totals(rig->channel->rings).lost, 1);
	assert_false(thread_rings_totals(rig->channel->rings).damaged);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_visit_may_come_at_any_instruction, make_rig,
						free_rig),
		cmocka_unit_test_setup_teardown(an_entry_that_is_seen_too_late_is_counted, make_rig,
						free_rig),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
