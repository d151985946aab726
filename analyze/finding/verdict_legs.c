/* The verdict's sentences on where the time of requests went, when none is compared with others. */
#include "base/text.h"
#include "finding/label.h"
#include "finding/sentence.h"

static void say_shares(struct sentence *sentence, const uint64_t ns[LEG_STATES], const char *whole)
{
	uint64_t total_ns = ns[LEG_ACTIVE] + ns[LEG_QUEUED] + ns[LEG_SUSPENDED];
	enum leg_state said[LEG_STATES];
	size_t count = 0;

	for (enum leg_state state = 0; state < LEG_STATES; state++)
		if (ns[state] && ns[state] >= total_ns / 100)
			said[count++] = state;
	SAY(sentence, " %s was", sentence->diagnosis->interval ? "It" : "On average a request");
	for (size_t i = 0; i < count; i++)
		SAY(sentence, "%s %s for %s%s%s",
		    !i		    ? ""
		    : i + 1 < count ? ","
				    : " and",
		    leg_name(said[i]), text_percent(ns[said[i]], total_ns, 0).s, i ? "" : " of ",
		    i ? "" : whole);
	SAY(sentence, ".");
}

bool say_legs(struct sentence *sentence, const char *whole)
{
	const struct diagnosis *diagnosis = sentence->diagnosis;
	const uint64_t *ns = diagnosis->explanation->leg_ns;
	uint64_t total_ns = diagnosis->explanation->total_ns;

	if (!diagnosis->lead || !group_has_requests(diagnosis->group))
		return false;
	if (ns[LEG_ACTIVE] >= total_ns - total_ns / 10)
		return false;
	if (diagnosis->lead->ns < total_ns - total_ns / 10)
		say_shares(sentence, ns, whole);
	for (const struct diagnosis *it = diagnosis; it; it = it->second) {
		struct sentence part = { sentence->model, it, sentence->text };
		struct word share = text_percent(it->lead->ns, total_ns, 0);

		if (it == diagnosis)
			SAY(sentence, " %s of the time is ", share.s);
		else
			SAY(sentence, " Another %s is ", share.s);
		say_factor(&part);
		SAY(sentence, ".");
		say_meaning(&part);
	}
	return true;
}
