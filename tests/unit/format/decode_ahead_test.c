/* Reading on several threads gives what reading on one does. The seeds are fixed. */
#include "format/dat/chunks.h"
#include "tests/support/captures.h"
#include "trace/reader.h"

#include <inttypes.h>
#include <sched.h>

static int machine_cpus = 1;

/* Takes the place of the C library's, so that the test chooses the number of threads. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int sched_getaffinity(G_GNUC_UNUSED pid_t pid, size_t size, cpu_set_t *set)
{
	CPU_ZERO_S(size, set);
	for (int cpu = 0; cpu < machine_cpus; cpu++)
		CPU_SET_S(cpu, size, set);
	return 0;
}

static const struct event_type *const rows[] = {
	&(const struct event_type){ "sched_switch", EVENT_EXTRA, 0, { FIELD_TID("next_pid") } },
};

static const struct capture_options plain, with_extras = { .extras = { rows, 1 } };

/* All that a reader tells, with the names in the order of their ids. */
static char *outcome_on(int cpus, const GString *file, const struct capture_options *options)
{
	machine_cpus = cpus;

	g_autoptr(stream) stream = stream_of_bytes(file->str, file->len, options);
	const struct facts *facts = stream->facts;
	g_autofree char *listing = stream_listing(stream);
	GString *text = g_string_new(listing);

	g_string_append_printf(text, "%" PRIu64 " events, %" PRIu64 " lost, %u values; %s\n",
			       facts->events, facts->lost_events, names_value_count(facts->names),
			       stream->error ? stream->error->message : "");
	for (size_t i = 0; i < facts->warnings->len; i++)
		g_string_append(text, g_array_index(facts->warnings, struct warning, i).message);
	for (name_id id = 1; id <= names_last(facts->names); id++)
		g_string_append_printf(text, "\n%s", names_text(facts->names, id));
	return g_string_free(text, FALSE);
}

static void assert_same_on(int cpus, const GString *file, const struct capture_options *options)
{
	g_autofree char *serial = outcome_on(1, file, options);
	g_autofree char *parallel = outcome_on(cpus, file, options);
	size_t same = 0;

	while (serial[same] && serial[same] == parallel[same])
		same++;
	if (serial[same] != parallel[same])
		fail_msg("at byte %zu: '%.200s' became '%.200s'", same, serial + same,
			 parallel + same);
}

/* Adds one of the things that keep a page from being decoded ahead, or that a run must stop at. */
static void add_oddity(struct synth *synth, unsigned int cpu, uint64_t time_ns, GRand *random)
{
	g_autofree char *name = g_strdup_printf("name %d", g_rand_int_range(random, 0, 20));
	g_autofree char *cut = g_strdup_printf("%0200d...", 1);

	switch (g_rand_int_range(random, 0, 8)) {
	case 0:
		synth_lose(synth, cpu, 7);
		break;
	case 1:
		synth_switch(synth, cpu, time_ns - 5000, 1, SYNTH_SLEEPING, 2);
		break;
	case 2:
		synth_switch(synth, cpu, time_ns, 1, SYNTH_SLEEPING, -5);
		break;
	case 3:
		synth_record(synth, cpu, time_ns, "\x70\x70\0\0\1\0\0\0", 8);
		break;
	case 4:
		synth_discarded(synth, cpu, time_ns);
		break;
	case 5:
		synth_mark(synth, cpu, time_ns, 1, "cpftrace:label key=value");
		break;
	case 6:
		synth_mark(synth, cpu, time_ns, 1, cut);
		break;
	default:
		synth_mark(synth, cpu, time_ns, 1, name);
	}
}

#define FIELD(declaration, offset, size)                                                           \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define FORMAT(name, id, fields)                                                                   \
	"name: " name "\nID: " #id "\nformat:\n" FIELD("unsigned char common_flags", 2, 1)         \
		FIELD("int common_pid", 4, 4) fields

/* A call in one of its two forms, which are paired, or work whose function has no symbol. */
static void add_call_or_work(struct synth *synth, bool big_endian, unsigned int cpu,
			     uint64_t time_ns, GRand *random)
{
	uint8_t record[24] = { 0 };

	store_number(record, 2, big_endian, g_rand_int_range(random, 4, 7));
	store_number(record + 8, 8, big_endian, 1 + !g_rand_int_range(random, 0, 2000) * time_ns);
	synth_record(synth, cpu, time_ns, record, sizeof(record));
}

/* The CPUs take turns in runs of any length, and some records have the same time. */
static GString *made_up(struct synth_shape shape, unsigned int records, bool odd)
{
	g_autoptr(synth) synth = synth_new(shape);
	g_autoptr(GRand) random = g_rand_new_with_seed(records);
	uint64_t time_ns = SYNTH_START_NS;
	unsigned int cpu = 0;

	synth_format(synth, FORMAT("sys_enter", 4,
				   FIELD("long id", 8, 8) FIELD("unsigned long args[1]", 16, 8)));
	synth_format(synth, FORMAT("sys_enter_read", 5,
				   FIELD("long __syscall_nr", 8, 8) FIELD("long fd", 16, 8)));
	synth_format(synth, FORMAT("workqueue_execute_start", 6, FIELD("void * function", 8, 8)));
	for (unsigned int i = 0; i < records; i++) {
		if (!g_rand_int_range(random, 0, i < records / 2 ? 200 : 2))
			cpu = g_rand_int_range(random, 0, shape.cpus);
		time_ns += (uint64_t)g_rand_int_range(random, 0, 3) * 500;
		if (odd && !g_rand_int_range(random, 0, 300))
			add_oddity(synth, cpu, time_ns, random);
		else if (i % 7 < 2)
			add_call_or_work(synth, shape.big_endian, cpu, time_ns, random);
		else if (i % 5)
			synth_switch(synth, cpu, time_ns, g_rand_int_range(random, 0, 6),
				     i % 3 ? SYNTH_SLEEPING : SYNTH_PREEMPTED,
				     g_rand_int_range(random, 0, 6));
		else
			synth_mark(synth, cpu, time_ns, 1, i % 2 ? "checkpoint1" : "checkpoint2");
	}
	return file_contents(saved(synth));
}

/* Pages are decoded ahead only once their names are known, so past the first 3 MiB or so. */
#define RECORDS 110000

static const struct synth_shape shapes[] = {
	{ 7, "zstd", .cpus = 2, .chunk_pages = 3 },
	{ 7, "zlib", .big_endian = true, .cpus = 3, .chunk_pages = 40 },
	{ 7, "zstd", .cpus = 64, .chunk_pages = 1 },
	{ 6, .cpus = 2 },
};

static void a_source_gives_most_plain_pages_decoded(G_GNUC_UNUSED void **state)
{
	machine_cpus = 3;
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		g_autoptr(GString) text = made_up(shapes[i], RECORDS, false);
		g_autoptr(GBytes) bytes = g_bytes_new_static(text->str, text->len);
		g_autoptr(datfile) file = datfile_open(bytes, NULL);
		g_autoptr(names) names = names_new();
		g_autoptr(decoder) decoder =
			decoder_new(&(struct decoder_setup){ file->layout, names });
		size_t decoded = 0;

		for (size_t k = 0; k < file->formats->len; k++)
			decoder_add_format(decoder,
					   g_array_index(file->formats, struct dat_format, k).text);

		/* The first pass makes every name known, whatever the threads' timing. */
		for (int pass = 0; pass < 2; pass++) {
			g_autoptr(merge) merge = chunks_merge_from(file, 0, pass ? decoder : NULL);

			for (const struct merged_record *record; (record = merge_next(merge));)
				if (record->decoded)
					decoded++;
				else
					decoder_decode(decoder, &(struct event){ 0 }, record->data,
						       record->size);
		}
		assert_in_range(decoded, RECORDS / 2, RECORDS);
	}
}

static void losses_faults_and_new_names_come_out_the_same(G_GNUC_UNUSED void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		g_autoptr(GString) file = made_up(shapes[i], RECORDS, true);

		assert_same_on(i % 2 ? 8 : 2, file, i % 3 ? &plain : &with_extras);
	}
}

static void a_damaged_file_comes_out_the_same(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		g_autoptr(GString) file = made_up(shapes[i], RECORDS, false);

		/* Version 7 has its tables at the end, and version 6 the pages' times anywhere. */
		for (int k = 0; k < 20; k++)
			file->str[g_rand_int_range(random, file->len / 2, file->len / 10 * 9)] ^=
				0x10;
		for (size_t at = file->len / 2; shapes[i].version == 6 && at < file->len - 4096;
		     at += (size_t)17 * 4096)
			file->str[at - at % 4096 + 3] ^= 0x10;
		if (shapes[i].version == 6)
			g_string_truncate(file, file->len - 3000);
		assert_same_on(4, file, &plain);
	}
}

static void real_traces_come_out_the_same(G_GNUC_UNUSED void **state)
{
	g_autoptr(GPtrArray) paths = captures_under(DATA);

	for (size_t i = 0; i < paths->len; i++) {
		if (!g_str_has_suffix(paths->pdata[i], ".dat"))
			continue;

		g_autoptr(GString) file = file_contents(paths->pdata[i]);

		assert_same_on(3, file, &plain);
	}
}

static bool take_some(void *left, G_GNUC_UNUSED const struct event *events, size_t count,
		      GError **error)
{
	return (*(ssize_t *)left -= count) > 0 || fail(error, "enough");
}

static void a_failing_sink_ends_the_threads(G_GNUC_UNUSED void **state)
{
	g_autoptr(GString) file = made_up(shapes[0], RECORDS, false);
	g_autoptr(GBytes) bytes = g_bytes_new_static(file->str, file->len);

	machine_cpus = 8;
	for (ssize_t wanted = 1; wanted < RECORDS; wanted += RECORDS / 5) {
		g_autoptr(facts) facts = facts_new();
		g_autoptr(GError) error = NULL;
		ssize_t left = wanted;

		assert_false(capture_read_bytes(
			bytes, &(struct read_request){ &plain, facts, take_some, &left }, &error));
		assert_string_equal(error->message, "enough");
	}
}

/* The file is over 1 MiB, from where the first chunks are asked for ahead. */
static void a_cpu_without_records_is_no_damage(G_GNUC_UNUSED void **state)
{
	struct synth_shape shape = { 7, "zstd", .cpus = 3, .hole_bytes = 1 << 20 };
	g_autoptr(synth) synth = synth_new(shape);

	machine_cpus = 2;
	synth_mark(synth, 0, NS_PER_S, 1, "a");
	synth_mark(synth, 2, NS_PER_S, 2, "a");

	g_autoptr(stream) stream = stream_of_file(saved(synth), NULL);

	assert_listing(stream, "1000000000 0 1 mark P a\n1000000000 2 2 mark P a\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_source_gives_most_plain_pages_decoded),
		cmocka_unit_test(losses_faults_and_new_names_come_out_the_same),
		cmocka_unit_test(a_damaged_file_comes_out_the_same),
		cmocka_unit_test(real_traces_come_out_the_same),
		cmocka_unit_test(a_failing_sink_ends_the_threads),
		cmocka_unit_test(a_cpu_without_records_is_no_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
