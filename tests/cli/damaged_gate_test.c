/* Damages traces that breach a gate, at random. None that shows its damage may pass the gate. */
#include "tests/support/captures.h"

#define ROUNDS 24 /* for each trace and each kind of damage; $ROUNDS asks for more */
#define PAGE_BYTES 4096

/* Each limit is just under the whole trace's value, so that nearly any damage hides the breach. */
static const struct sample {
	const char *path, *options;
	bool is_text;
} samples[] = {
	{ "samples/causes/hog.dat", "--fail-if 'total>430ms'" },
	{ DATA "outliers.dat", "--from checkpoint1 --to checkpoint2 --fail-if 'max>3.55ms'" },
	{ DATA "preempted.v6.dat", "--from checkpoint1 --to checkpoint2 --fail-if 'max>25ms'" },
	{ DATA "preempted.v7-zstd.dat",
	  "--from checkpoint1 --to checkpoint2 --fail-if 'max>25ms'" },
	{ DATA "preempted.trace.txt", "--from checkpoint1 --to checkpoint2 --fail-if 'max>25ms'",
	  true },
	{ DATA "preempted.trace.txt", "--fail-if 'runnable.max>16ms'", true },
};

static size_t place_in(const GString *bytes, GRand *random)
{
	return g_rand_int_range(random, 1, (int)bytes->len);
}

static size_t line_end_from(const GString *text, size_t at)
{
	return at + strcspn(text->str + at, "\n") + 1;
}

/* A text is cut at the end of a line half of the time, which leaves only its header to tell. */
static void truncate_end(GString *bytes, bool is_text, GRand *random)
{
	size_t at = place_in(bytes, random);

	g_string_truncate(bytes, is_text && g_rand_boolean(random) ? line_end_from(bytes, at) : at);
}

static void cut_middle(GString *bytes, bool is_text, GRand *random)
{
	size_t from = place_in(bytes, random), to = from + place_in(bytes, random) / 2;

	to = MIN(to, bytes->len - 1);
	if (is_text) {
		from = line_end_from(bytes, from);
		to = line_end_from(bytes, to);
	}
	g_string_erase(bytes, (gssize)from, (gssize)(to - from));
}

/* Drops some of a text's lines. In a trace.dat it zeroes pages, as a crash of the disk may. */
static void thin(GString *bytes, bool is_text, GRand *random)
{
	double share = g_rand_double_range(random, 0.02, 0.5);
	size_t kept = 0;

	for (size_t at = 0, end; at < bytes->len; at = end) {
		bool drops = bytes->str[at] != '#' && at && g_rand_double(random) < share;

		end = is_text ? line_end_from(bytes, at) : MIN(at + PAGE_BYTES, bytes->len);
		if (drops && is_text)
			continue;
		if (drops)
			memset(bytes->str + at, 0, end - at);
		memmove(bytes->str + kept, bytes->str + at, end - at);
		kept += end - at;
	}
	g_string_truncate(bytes, kept);
}

static struct outcome *judge(const char *path, const struct sample *sample)
{
	return shell(CPFTRACE " report %s %s --intervals 0 --csv", path, sample->options);
}

/* Whether `err` has the code of a warning, in its brackets, that `usual` lacks. */
static bool has_new_warning(const char *err, const char *usual)
{
	g_auto(GStrv) parts = g_regex_split_simple("(\\[[a-z_]+\\])", err, 0, 0);

	for (size_t i = 1; i < g_strv_length(parts); i += 2)
		if (!strstr(usual, parts[i]))
			return true;
	return false;
}

/* A shorter file always shows it: its header gives the size of the data, or the number of lines. */
static void check_damage(void (*damage)(GString *, bool, GRand *))
{
	g_autofree char *path = g_build_filename(scratch_folder(), "damaged", NULL);
	uint64_t rounds = g_ascii_strtoull(g_getenv("ROUNDS") ?: G_STRINGIFY(ROUNDS), NULL, 10);
	unsigned int undecided = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
		g_autoptr(GString) whole = file_contents(samples[i].path);
		g_autoptr(outcome) usual = judge(samples[i].path, &samples[i]);

		assert_status(usual, 1);
		for (uint32_t seed = 0; seed < rounds; seed++) {
			g_autoptr(GRand) random = g_rand_new_with_seed(seed);
			g_autoptr(GString) bytes = g_string_new_len(whole->str, (gssize)whole->len);

			damage(bytes, samples[i].is_text, random);
			assert_true(
				g_file_set_contents(path, bytes->str, (gssize)bytes->len, NULL));

			g_autoptr(outcome) ran = judge(path, &samples[i]);
			bool shows =
				bytes->len < whole->len || has_new_warning(ran->err, usual->err);

			if (ran->status > 3 || (!ran->status && shows))
				fail_msg("%s, seed %u: status %d\n%s", samples[i].path, seed,
					 ran->status, ran->err);
			undecided += ran->status == 3;
		}
	}
	assert_true(undecided > 0);
}

static void no_truncated_trace_passes(G_GNUC_UNUSED void **state)
{
	check_damage(truncate_end);
}

static void no_trace_without_its_middle_passes(G_GNUC_UNUSED void **state)
{
	check_damage(cut_middle);
}

static void no_thinned_trace_passes(G_GNUC_UNUSED void **state)
{
	check_damage(thin);
}

static void the_head_of_a_trace_is_undecided(G_GNUC_UNUSED void **state)
{
	const char *folder = scratch_folder();
	g_autoptr(outcome) ran =
		shell("head -c 9700 samples/causes/hog.dat >%s/head.dat && " CPFTRACE
		      " report %s/head.dat --fail-if 'total>430ms'",
		      folder, folder);

	assert_status(ran, 3);
	assert_lacks(ran->out, "stands out");
	assert_lacks(ran->out, "no events lost");
}

/* The first file alone passes. */
static void joined_captures_are_refused(G_GNUC_UNUSED void **state)
{
	static const char *const files[] = {
		DATA "perf/sched.data",	      DATA "perf/zstd.data",
		DATA "preempted.v6.dat",      DATA "preempted.v7.dat",
		DATA "preempted.v7-zstd.dat", DATA "big-endian-64bit.dat",
		DATA "recorded/index-v1.dat", DATA "recorded/unprivileged-v1.dat",
		DATA "perf/pipe.data", /* only as the second: after it, another is damage */
	};

	for (size_t i = 0; i + 1 < G_N_ELEMENTS(files); i++) {
		g_autoptr(GString) first = file_contents(files[i]);
		g_autofree char *words = g_strdup_printf("starts at byte %zu, so", first->len);

		for (size_t k = i; k <= i + 1; k++) {
			g_autoptr(outcome) ran = shell("cat %1$s %2$s >%3$s/joined && " CPFTRACE
						       " report --fail-if 'max>60s' %3$s/joined",
						       files[i], files[k], scratch_folder());

			assert_status(ran, 2);
			assert_contains(ran->err, words);
		}
	}
}

static void no_export_of_a_cut_file_passes(G_GNUC_UNUSED void **state)
{
	static const char *const formats[] = { "dat", "ftrace", "perfetto" };

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_autoptr(outcome) ran =
			shell("head -c -5000 " DATA "preempted.v6.dat >%1$s/cut.dat && " CPFTRACE
			      " export --format %2$s %1$s/cut.dat 2>/dev/null | " CPFTRACE
			      " report --from checkpoint1 --to checkpoint2 --fail-if 'max>100s' -",
			      scratch_folder(), formats[i]);

		assert_status(ran, 3);
		assert_contains(ran->err, "[damaged_file]");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_truncated_trace_passes),
		cmocka_unit_test(no_trace_without_its_middle_passes),
		cmocka_unit_test(no_thinned_trace_passes),
		cmocka_unit_test(the_head_of_a_trace_is_undecided),
		cmocka_unit_test(joined_captures_are_refused),
		cmocka_unit_test(no_export_of_a_cut_file_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
