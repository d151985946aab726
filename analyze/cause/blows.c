#include "cause/blows.h"

#include "base/places.h"

/* What one cause did to one task. */
struct victim {
	cause_key cause;
	task_id sufferer;
	uint64_t ns;
	struct example worst;
	GArray *longest;   /* struct range; holds the LONGEST_BLOWS longest, among others */
	uint64_t least_ns; /* a piece that is no longer cannot be one of those */
};

struct blows {
	struct places places;
	GArray *victims; /* by place */
};

static void victim_clear(void *victim)
{
	g_array_unref(((struct victim *)victim)->longest);
}

struct blows *blows_new(void)
{
	struct blows *blows = g_new0(struct blows, 1);

	blows->victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
	g_array_set_clear_func(blows->victims, victim_clear);
	return blows;
}

void blows_free(struct blows *blows)
{
	if (!blows)
		return;
	places_clear(&blows->places);
	g_array_unref(blows->victims);
	g_free(blows);
}

static int longest_first(const void *a, const void *b)
{
	uint64_t x = range_ns(*(const struct range *)a), y = range_ns(*(const struct range *)b);

	return (x < y) - (x > y);
}

static GArray *keep_longest(GArray *ranges)
{
	g_array_sort(ranges, longest_first);
	return g_array_set_size(ranges, MIN(ranges->len, LONGEST_BLOWS));
}

G_GNUC_NO_INLINE static void add_long_piece(struct victim *victim, const struct piece *piece)
{
	example_offer(&victim->worst, piece);
	if (g_array_append_vals(victim->longest, &piece->range, 1)->len == 2 * LONGEST_BLOWS)
		victim->least_ns = range_ns(g_array_index(keep_longest(victim->longest),
							  struct range, LONGEST_BLOWS - 1));
}

static inline struct victim *victim_of(struct blows *blows, cause_key cause, task_id sufferer)
{
	uint32_t place = places_get(&blows->places, (uint64_t)sufferer << 32 | cause);

	if (G_UNLIKELY(place == blows->victims->len)) {
		struct victim added = { cause, sufferer,
					.longest =
						g_array_new(FALSE, FALSE, sizeof(struct range)) };

		g_array_append_val(blows->victims, added);
	}
	return &g_array_index(blows->victims, struct victim, place);
}

void blows_add(void *context, const struct piece *piece)
{
	if (cause_kind(piece->cause) != CAUSE_PREEMPTED)
		return;

	struct victim *victim = victim_of(context, piece->cause,
					  piece->depth ? piece->chain[piece->depth].task : NO_TASK);

	victim->ns += range_ns(piece->range);
	if (G_UNLIKELY(range_ns(piece->range) > victim->least_ns))
		add_long_piece(victim, piece);
}

void blows_absorb(struct blows *blows, const struct blows *later)
{
	for (size_t i = 0; i < later->victims->len; i++) {
		const struct victim *part = &g_array_index(later->victims, struct victim, i);
		struct victim *victim = victim_of(blows, part->cause, part->sufferer);

		victim->ns += part->ns;
		example_merge(&victim->worst, &part->worst);
		keep_longest(g_array_append_vals(victim->longest, part->longest->data,
						 part->longest->len));
	}
}

const struct example *blows_worst(const struct blows *blows, cause_key cause, bool *over_half)
{
	const struct victim *most = NULL;
	uint64_t total_ns = 0;

	for (size_t i = 0; i < blows->victims->len; i++) {
		const struct victim *victim = &g_array_index(blows->victims, struct victim, i);

		if (victim->cause != cause)
			continue;
		total_ns += victim->ns;
		if (!most || victim->ns > most->ns)
			most = victim;
	}
	*over_half = most && most->ns > total_ns / 2;
	return most ? &most->worst : NULL;
}

GArray *blows_longest(const struct blows *blows, cause_key cause)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct range));

	for (size_t i = 0; i < blows->victims->len; i++) {
		const struct victim *victim = &g_array_index(blows->victims, struct victim, i);

		if (victim->cause == cause)
			g_array_append_vals(ranges, victim->longest->data, victim->longest->len);
	}
	return keep_longest(ranges);
}
