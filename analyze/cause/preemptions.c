#include "cause/preemptions.h"

#include "base/index_map.h"
#include "base/search.h"

/* One preempting task. */
struct culprit {
	cause_key cause;
	GArray *longest;   /* struct range: at least its LONGEST_PREEMPTIONS longest segments */
	uint64_t least_ns; /* a segment must be longer than this to be among those */
};

/* The time that one culprit took from one task. */
struct victim {
	cause_key cause;
	task_id victim;
	uint64_t ns;
	uint64_t least_ns; /* a segment must be longer to change `worst` or the culprit's list */
	struct example worst;
};

struct preemptions {
	struct index_map victim_places, culprit_places;
	GArray *victims, *culprits; /* by place */
};

static void culprit_clear(void *culprit)
{
	g_array_unref(((struct culprit *)culprit)->longest);
}

struct preemptions *preemptions_new(void)
{
	struct preemptions *preemptions = g_new0(struct preemptions, 1);

	preemptions->victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
	preemptions->culprits = g_array_new(FALSE, FALSE, sizeof(struct culprit));
	g_array_set_clear_func(preemptions->culprits, culprit_clear);
	return preemptions;
}

void preemptions_free(struct preemptions *preemptions)
{
	if (!preemptions)
		return;
	index_map_clear(&preemptions->victim_places);
	index_map_clear(&preemptions->culprit_places);
	g_array_unref(preemptions->victims);
	g_array_unref(preemptions->culprits);
	g_free(preemptions);
}

static int longest_first(const void *a, const void *b)
{
	uint64_t x = range_ns(*(const struct range *)a), y = range_ns(*(const struct range *)b);

	return COMPARE(y, x);
}

static GArray *keep_longest(GArray *ranges)
{
	g_array_sort(ranges, longest_first);
	return g_array_set_size(ranges, MIN(ranges->len, LONGEST_PREEMPTIONS));
}

static struct culprit *culprit_of(struct preemptions *preemptions, cause_key cause)
{
	uint32_t place = index_map_get(&preemptions->culprit_places, cause);

	if (place == preemptions->culprits->len) {
		struct culprit added = { cause, g_array_new(FALSE, FALSE, sizeof(struct range)) };

		g_array_append_val(preemptions->culprits, added);
	}
	return &g_array_index(preemptions->culprits, struct culprit, place);
}

static inline struct victim *victim_of(struct preemptions *preemptions, cause_key cause,
				       task_id victim)
{
	/* The victim takes the place of the object in the key, where there is none. */
	uint64_t key = cause | (uint64_t)victim << KEY_OBJECT_SHIFT;

	if (G_UNLIKELY(cause_object(cause) != NO_OBJECT)) {
		uint64_t culprit = culprit_of(preemptions, cause) -
				   (struct culprit *)preemptions->culprits->data;

		key = KEY_SPARE_BIT | culprit << 32 | victim;
	}

	uint32_t place = index_map_get(&preemptions->victim_places, key);

	if (G_UNLIKELY(place == preemptions->victims->len))
		g_array_append_vals(preemptions->victims, &(struct victim){ cause, victim }, 1);
	return &g_array_index(preemptions->victims, struct victim, place);
}

static void culprit_offer(struct culprit *culprit, struct range range)
{
	if (range_ns(range) <= culprit->least_ns)
		return;
	g_array_append_val(culprit->longest, range);
	if (culprit->longest->len < 2 * LONGEST_PREEMPTIONS)
		return;
	keep_longest(culprit->longest);
	culprit->least_ns =
		range_ns(g_array_index(culprit->longest, struct range, LONGEST_PREEMPTIONS - 1));
}

G_GNUC_NO_INLINE static void add_long_segment(struct preemptions *preemptions,
					      struct victim *victim, const struct segment *segment)
{
	struct culprit *culprit = culprit_of(preemptions, segment_end(segment));

	example_offer(&victim->worst, segment);
	culprit_offer(culprit, segment->range);
	victim->least_ns = MIN(range_ns(victim->worst.range), culprit->least_ns);
}

static inline struct victim *victim_of_segment(struct preemptions *preemptions,
					       const struct segment *segment)
{
	return victim_of(preemptions, segment_end(segment),
			 segment->depth ? segment->chain[segment->depth].task : NO_TASK);
}

void preemptions_add(void *context, const struct segment *segment)
{
	if (cause_family(segment->cause) != CAUSE_PREEMPTED)
		return;

	struct victim *victim = victim_of_segment(context, segment);

	victim->ns += range_ns(segment->range);
	if (G_UNLIKELY(range_ns(segment->range) > victim->least_ns))
		add_long_segment(context, victim, segment);
}

uint32_t preemptions_place(struct preemptions *preemptions, const struct segment *segment,
			   uint64_t *short_ns)
{
	if (cause_family(segment->cause) != CAUSE_PREEMPTED)
		return NO_PLACE;

	struct victim *victim = victim_of_segment(preemptions, segment);

	*short_ns = MIN(*short_ns, victim->least_ns);
	return victim - (struct victim *)preemptions->victims->data;
}

void preemptions_add_short(struct preemptions *preemptions, uint32_t place, uint64_t ns)
{
	g_array_index(preemptions->victims, struct victim, place).ns += ns;
}

void preemptions_merge(struct preemptions *preemptions, const struct preemptions *later)
{
	for (size_t i = 0; i < later->victims->len; i++) {
		const struct victim *part = &g_array_index(later->victims, struct victim, i);
		struct victim *victim = victim_of(preemptions, part->cause, part->victim);

		victim->ns += part->ns;
		example_merge(&victim->worst, &part->worst);
	}
	for (size_t i = 0; i < later->culprits->len; i++) {
		const struct culprit *part = &g_array_index(later->culprits, struct culprit, i);

		keep_longest(g_array_append_vals(culprit_of(preemptions, part->cause)->longest,
						 part->longest->data, part->longest->len));
	}
}

const struct example *preemptions_worst(const struct preemptions *preemptions, cause_key cause,
					bool *over_half)
{
	const struct victim *most = NULL;
	uint64_t total_ns = 0;

	for (size_t i = 0; i < preemptions->victims->len; i++) {
		const struct victim *victim =
			&g_array_index(preemptions->victims, struct victim, i);

		if (victim->cause != cause)
			continue;
		total_ns += victim->ns;
		if (!most || victim->ns > most->ns)
			most = victim;
	}
	*over_half = most && most->ns > total_ns / 2;
	return most ? &most->worst : NULL;
}

GArray *preemptions_longest(const struct preemptions *preemptions, cause_key cause)
{
	uint32_t place = index_map_find(&preemptions->culprit_places, cause);

	if (place == NO_PLACE)
		return g_array_new(FALSE, FALSE, sizeof(struct range));
	return keep_longest(
		g_array_copy(g_array_index(preemptions->culprits, struct culprit, place).longest));
}
