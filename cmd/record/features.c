#include "cmd/record/features.h"

#include "cmd/cli/verb.h"
#include "cmd/host/clock.h"

struct features {
	const struct feature *const *table;
	void **states;
	uint64_t *due_ns; /* of each one's next tick */
	size_t count, started;
};

struct features *features_new(const struct feature *const *table, GOptionContext *options)
{
	struct features *features = g_new0(struct features, 1);

	features->table = table;
	while (table[features->count])
		features->count++;
	features->due_ns = g_new0(uint64_t, features->count);
	features->states = g_new(void *, features->count);
	for (size_t i = 0; i < features->count; i++)
		features->states[i] = table[i]->create ? table[i]->create(options) : NULL;
	return features;
}

void features_free(struct features *features)
{
	if (!features)
		return;
	for (size_t i = features->count; i--;)
		if (features->table[i]->destroy)
			features->table[i]->destroy(features->states[i]);
	g_free(features->states);
	g_free(features->due_ns);
	g_free(features);
}

const char *features_option_given(const struct features *features)
{
	const char *option = NULL;

	for (size_t i = 0; i < features->count && !option; i++)
		if (features->table[i]->option_given)
			option = features->table[i]->option_given(features->states[i]);
	return option;
}

bool features_check(struct features *features, const struct record_plan *plan, GError **error)
{
	for (size_t i = 0; i < features->count; i++)
		if (features->table[i]->check &&
		    !features->table[i]->check(features->states[i], plan, error))
			return false;
	return true;
}

bool features_prepare(struct features *features, const struct record_target *target,
		      struct session *session, GError **error)
{
	for (size_t i = 0; i < features->count; i++)
		if (features->table[i]->prepare &&
		    !features->table[i]->prepare(features->states[i], target, session, error))
			return false;
	return true;
}

bool features_start(struct features *features, GError **error)
{
	for (size_t i = 0; i < features->count; features->started = ++i)
		if (features->table[i]->start &&
		    !features->table[i]->start(features->states[i], error))
			return false;
	return true;
}

uint64_t features_tick(struct features *features, struct notes *live)
{
	uint64_t next_ns = UINT64_MAX;

	for (size_t i = 0; i < features->started; i++) {
		if (!features->table[i]->tick)
			continue;
		if (monotonic_ns() >= features->due_ns[i])
			features->due_ns[i] = features->table[i]->tick(features->states[i], live);
		next_ns = MIN(next_ns, features->due_ns[i]);
	}
	return next_ns;
}

void features_stop(struct features *features)
{
	while (features->started) {
		size_t i = --features->started;

		if (features->table[i]->stop)
			features->table[i]->stop(features->states[i]);
	}
}

void features_save(struct features *features, struct range kept, bool for_file, struct notes *notes,
		   GPtrArray *attachments)
{
	for (size_t i = 0; i < features->count; i++) {
		g_autoptr(GError) error = NULL;

		if (features->table[i]->save &&
		    (for_file || !features->table[i]->saves_only_to_files) &&
		    !features->table[i]->save(features->states[i], kept, notes, attachments,
					      &error))
			say("warning: %s", error->message);
	}
}

void features_saved(struct features *features, const char *path)
{
	for (size_t i = 0; i < features->count; i++)
		if (features->table[i]->saved)
			features->table[i]->saved(features->states[i], path);
}
