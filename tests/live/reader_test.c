/* The reader on a fresh recording by this machine's kernel. */
#include "tests/support/captures.h"
#include "tests/support/live.h"
#include "tests/support/peer.h"

static char *record(void)
{
	need_tracing();

	char *path = g_build_filename(scratch_folder(), "fresh.dat", NULL);
	g_autoptr(outcome) recorded = shell(
		CPFTRACE " record -o %s -- sh -c 'for i in $(seq 200); do /bin/true; done'", path);

	assert_status(recorded, 0);
	return path;
}

static void libtracecmd_finds_the_same_records(void **state)
{
	g_autofree char *path = record();
	g_autoptr(stream) stream = stream_of_file(path, NULL);

	(void)state;
	assert_true(stream->facts->events > 1000);
	assert_int_equal(stream->facts->warnings->len, 0);
	assert_int_equal(assert_same_as_libtracecmd(path), stream->facts->events);
}

static void a_cut_recording_yields_what_is_intact(void **state)
{
	g_autofree char *path = record();
	g_autoptr(GString) bytes = file_contents(path);
	g_autoptr(stream) whole = stream_of_file(path, NULL);
	g_autoptr(stream) cut = stream_of_bytes(bytes->str, bytes->len - 300, NULL);

	(void)state;
	assert_contains(warning_of(cut, WARNING_DAMAGE), "byte");
	assert_in_range(cut->facts->events, 1, whole->facts->events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(libtracecmd_finds_the_same_records),
		cmocka_unit_test(a_cut_recording_yields_what_is_intact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
