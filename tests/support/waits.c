#include "tests/support/waits.h"

#include "cause/path.h"
#include "cause/words.h"

static void add_facts(void *objects, G_GNUC_UNUSED struct builder *builder, struct facts *facts)
{
	if (facts->notes->target_tid)
		return;
	facts->notes->target_tid = APP;
	for (int32_t tid = APP; tid <= OTHER; tid++)
		g_array_append_vals(facts->notes->tasks, &(struct task_note){ tid, APP }, 1);
	objects_attach(objects, facts->attachments);
}

struct stage *play_waits(const struct object_note *note, const struct range pauses[EVIDENCE_PARTS],
			 const struct cue *cues, size_t count)
{
	g_autoptr(objects) objects = objects_new();

	if (note) {
		struct object_note copy = *note;

		copy.name = g_strdup(note->name);
		g_array_append_val(objects->notes, copy);
		if (note->type == OBJECT_FUTEX) {
			copy.name = g_strdup(note->name);
			copy.key = WORD_BESIDE(note->key);
			copy.offset ^= 4;
			g_array_append_val(objects->notes, copy);
		}
	}
	for (int part = 0; pauses && part < EVIDENCE_PARTS; part++)
		g_array_append_val(objects->pauses[part], pauses[part]);
	return play_with_hook(cues, count, add_facts, objects);
}

void assert_wait(const struct stage *stage, uint64_t ns, const char *chain)
{
	g_autoptr(explanation) explanation = stage_explain(stage, APP, (struct range){ 100, 200 });
	const struct cause *cause = cause_at(explanation, 0);
	struct cause_path path = cause_path(stage->model, cause);
	g_autoptr(GString) text = g_string_new(cause_mechanism_name(path.own));

	if (path.own != NO_CAUSE && cause_object_name(stage->model, path.own))
		g_string_append_printf(text, "(%s)", cause_object_name(stage->model, path.own));
	for (unsigned int i = 0; i < path.count; i++)
		g_string_append_printf(text, " %d:%s", stage->model->tasks[path.steps[i].task]->tid,
				       cause_mechanism_name(path.steps[i].claim));
	assert_string_equal(text->str, chain);
	assert_int_equal(cause->ns, ns);
}

void assert_wait_words(const struct stage *stage, const char *words)
{
	g_autoptr(explanation) explanation = stage_explain(stage, APP, (struct range){ 100, 200 });
	g_autofree char *text =
		cause_total_words(stage->model, cause_at(explanation, 0), FORM_CLAUSE, NULL, 200);

	assert_string_equal(text, words);
}
