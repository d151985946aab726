#include "tests/support/script.h"

#include <inttypes.h>

static const char *comm_of(int tid)
{
	if (!tid)
		return "swapper/0";
	return tid < 100 ? "app" : "hog";
}

void script_event(struct script *script, const char *event)
{
	g_string_append_printf(script->text, "%s-%d [000] ..... %" PRIu64 ".%06" PRIu64 ": %s\n",
			       script->tid ? comm_of(script->tid) : "<idle>", script->tid,
			       script->us / 1000000, script->us % 1000000, event);
}

void script_switch(struct script *script, const char *state, int tid, uint64_t then_us)
{
	g_autofree char *event = g_strdup_printf(
		"sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s "
		"==> next_comm=%s next_pid=%d next_prio=120",
		comm_of(script->tid), script->tid, state, comm_of(tid), tid);

	script_event(script, event);
	script->tid = tid;
	script->us += then_us;
}

void script_wake(struct script *script, int tid)
{
	g_autofree char *event = g_strdup_printf(
		"sched_waking: comm=%s pid=%d prio=120 target_cpu=000", comm_of(tid), tid);

	script_event(script, event);
}

struct script script_start(void)
{
	struct script script = { g_string_new(NULL), 1000000 };

	script_switch(&script, "R", 7, 10);
	return script;
}

void script_mark(struct script *script, const char *line, uint64_t then_us)
{
	g_autofree char *event = g_strconcat("tracing_mark_write: ", line, NULL);

	script_event(script, event);
	script->us += then_us;
}

void script_repeat(struct script *script, int count, const char *first, uint64_t us,
		   const char *second)
{
	for (int i = 0; i < count; i++) {
		script_mark(script, first, us);
		script_mark(script, second, 100);
	}
}

char *script_save(struct script *script, const char *name)
{
	char *path = g_build_filename(scratch_folder(), name, NULL);

	script_switch(script, "R", 999, 0);
	assert_true(g_file_set_contents(path, script->text->str, -1, NULL));
	g_string_free(script->text, TRUE);
	return path;
}

static void add_word(struct script *script, const char *word)
{
	const char *id = strchr(word, '#');

	if (g_ascii_isdigit(*word)) {
		script->us += g_ascii_strtoull(word, NULL, 10);
	} else if (id) {
		g_autofree char *event = g_strdup_printf("cpf_point_%.*s: (0x1000) id=%s",
							 (int)(id - word), word, id + 1);

		script_event(script, event);
	} else {
		script_mark(script, word, 0);
	}
}

const char *script_save_marks(const char *words, int rounds)
{
	g_auto(GStrv) list = g_strsplit(words, " ", 0);
	struct script script = { g_string_new(NULL), 1000000 };

	script_switch(&script, "R", 10, 1);
	for (int round = 0; round < rounds; round++)
		for (char **word = list; *word; word++)
			add_word(&script, *word);

	g_autofree char *path = script_save(&script, "marks.txt");

	return g_intern_string(path);
}
