#include "cause/largest_causes.h"

#include "cause/deferred_waits.h"
#include "cause/logs.h"
#include "cause/totals_private.h"
#include "interval/cpu_use.h"
#include "sched/holder_sums.h"

/* An interval with no more causes than this is cheap to explain in full. */
#define FEW_CAUSES 64

/* Listing and sorting one cause takes about as long as adding this many steps to kept sums. */
#define STEPS_PER_CAUSE 64

/* Neighbouring rows may be of different CPUs, and each needs sums for each `via` of its waits. */
#define KEPT_SUMS 32

/* The sums of some waits of a recent interval. */
struct kept_sums {
	GArray *waits; /* struct cpu_wait, by time; NULL while this is unused */
	struct holder_sums *holders;
	GArray *interrupts; /* struct interrupt_sum, which `holders` is without; NULL for delayed_by
			     */
	uint64_t used_at;   /* the number of the last interval that used it */
};

struct interrupt_sum {
	cause_key cause;
	uint64_t ns;
};

struct largest_causes {
	struct stretches *stretches;
	struct query_cursor cursor;
	uint64_t intervals, reused;
	uint64_t last_causes; /* of the last interval that was explained in full */
	uint64_t spare_steps; /* what explaining in full would have cost, less what was spent */
	struct kept_sums kept[KEPT_SUMS];
};

/* A part of a CPU's timeline that is in only one of two lists of waits. */
struct difference {
	struct range range;
	uint32_t cpu;
	uint64_t sign;
};

struct largest_causes *largest_causes_new(struct stretches *stretches)
{
	struct largest_causes *largest = g_new0(struct largest_causes, 1);

	largest->stretches = stretches_ref(stretches);
	largest->cursor.model = stretches_model(stretches);
	return largest;
}

static void kept_sums_clear(struct kept_sums *sums)
{
	g_clear_pointer(&sums->waits, g_array_unref);
	g_clear_pointer(&sums->holders, holder_sums_free);
	g_clear_pointer(&sums->interrupts, g_array_unref);
}

void largest_causes_free(struct largest_causes *largest)
{
	if (!largest)
		return;
	stretches_unref(largest->stretches);
	for (size_t i = 0; i < KEPT_SUMS; i++)
		kept_sums_clear(&largest->kept[i]);
	g_free(largest);
}

uint64_t largest_causes_reused(const struct largest_causes *largest)
{
	return largest->reused;
}

static GArray *waits_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct cpu_wait));
}

static const struct cpu_wait *wait_at(const GArray *waits, size_t index)
{
	return &g_array_index(waits, struct cpu_wait, index);
}

static uint64_t overlap_ns(const GArray *a, const GArray *b)
{
	uint64_t ns = 0;

	for (size_t i = 0, k = 0; i < a->len && k < b->len;) {
		const struct cpu_wait *x = wait_at(a, i), *y = wait_at(b, k);

		ns += x->cpu == y->cpu ? range_ns(range_clip(x->range, y->range)) : 0;
		++*(x->range.end_ns < y->range.end_ns ? &i : &k);
	}
	return ns;
}

/* The sums that are least work to make those of the waits, or new ones. May be NULL. */
static struct kept_sums *nearest_sums(struct largest_causes *largest, const GArray *waits,
				      bool for_causes)
{
	struct kept_sums *nearest = NULL, *oldest = largest->kept;
	int64_t most_saved_ns = 0;

	for (struct kept_sums *it = largest->kept; it < largest->kept + KEPT_SUMS; it++) {
		oldest = it->used_at < oldest->used_at ? it : oldest;
		if (!it->waits || !it->interrupts == for_causes ||
		    it->used_at == largest->intervals)
			continue;

		int64_t saved_ns = (int64_t)(2 * overlap_ns(it->waits, waits) -
					     holder_sums_total_ns(it->holders));

		if (saved_ns > most_saved_ns) {
			most_saved_ns = saved_ns;
			nearest = it;
		}
	}

	/* Clearing the sums of eight tasks takes as long as a step. */
	uint64_t steps = largest->cursor.model->task_count / 8;

	if (nearest || oldest->used_at == largest->intervals || steps > largest->spare_steps)
		return nearest;
	largest->spare_steps -= steps;
	kept_sums_clear(oldest);
	*oldest = (struct kept_sums){
		waits_new(), holder_sums_new(largest->cursor.model, for_causes),
		for_causes ? g_array_new(FALSE, FALSE, sizeof(struct interrupt_sum)) : NULL
	};
	return oldest;
}

static void note_difference(void *differences, const struct wait_key *key, struct range range,
			    uint64_t weight)
{
	g_array_append_vals(differences, &(struct difference){ range, key->id, weight }, 1);
}

static GArray *differences_between(const GArray *old, const GArray *new)
{
	GArray *differences = g_array_new(FALSE, FALSE, sizeof(struct difference));
	g_autoptr(GArray) edges = deferred_waits_new();

	for (size_t i = 0; i < new->len; i++)
		deferred_waits_add(edges, (struct wait_key){ .id = wait_at(new, i)->cpu },
				   wait_at(new, i)->range);
	for (size_t i = 0; i < old->len; i++)
		deferred_waits_subtract(edges, (struct wait_key){ .id = wait_at(old, i)->cpu },
					wait_at(old, i)->range);
	deferred_waits_sweep(edges, note_difference, differences);
	return differences;
}

struct interrupted {
	const struct model *model;
	struct kept_sums *sums;
	uint64_t sign;
};

static void move_to_interrupt(void *context, const struct segment *segment)
{
	const struct interrupted *it = context;
	GArray *all = it->sums->interrupts;
	size_t place = 0;

	if (segment->holder == IDLE_TASK)
		return;
	while (place < all->len &&
	       g_array_index(all, struct interrupt_sum, place).cause != segment->cause)
		place++;
	if (place == all->len)
		g_array_append_vals(all, &(struct interrupt_sum){ segment->cause }, 1);
	g_array_index(all, struct interrupt_sum, place).ns += it->sign * segment->ns;
	holder_sums_add(it->sums->holders, model_owner(it->model, segment->holder),
			-it->sign * segment->ns);
}

static void take_out_interrupts(struct query_cursor *cursor, struct kept_sums *sums,
				const struct difference *part)
{
	struct interrupted interrupted = { cursor->model, sums, part->sign };
	const struct chain_place place = {
		.best_prio = NORMAL_PRIO_FROM,
		.last = { .state = STATE_RUNNABLE,
			  .prio = NORMAL_PRIO_FROM,
			  .cpu = (int)part->cpu },
	};
	struct irq_walk walk;

	for (cursor_irq_walk(&walk, cursor, part->cpu, part->range); irq_next(&walk);)
		if (walk.slice.irq != NO_IRQ)
			chain_follow_place(
				&(struct chain_walk){ cursor, move_to_interrupt, &interrupted },
				&place, walk.slice.range);
}

/*
 * The sums of the waits. NULL if they would cost more than explaining in full, or have an idle
 * turn, whose cause depends on who waits.
 */
static struct kept_sums *sums_of(struct largest_causes *largest, GArray *waits, bool for_causes)
{
	struct kept_sums *sums = nearest_sums(largest, waits, for_causes);

	if (!sums)
		return NULL;

	g_autoptr(GArray) differences = differences_between(sums->waits, waits);
	const struct difference *all = (void *)differences->data;
	uint64_t steps = 0;

	for (size_t i = 0; i < differences->len; i++)
		steps += cpu_steps_in(largest->cursor.model, all[i].cpu, all[i].range);
	if (steps > largest->spare_steps)
		return NULL;
	largest->spare_steps -= steps;
	for (size_t i = 0; i < differences->len; i++) {
		holder_sums_add_wait(sums->holders, &largest->cursor, all[i].cpu, all[i].range,
				     all[i].sign);
		if (for_causes)
			take_out_interrupts(&largest->cursor, sums, &all[i]);
	}
	g_array_unref(sums->waits);
	sums->waits = g_array_ref(waits);
	sums->used_at = largest->intervals;
	return holder_sums_ns(sums->holders, IDLE_TASK) ? NULL : sums;
}

/* The task that was followed to all of the waits; NO_TASK if there are several. */
static task_id sole_followed(const GArray *waits)
{
	for (size_t i = 1; i < waits->len; i++)
		if (wait_at(waits, i)->followed != wait_at(waits, 0)->followed)
			return NO_TASK;
	return wait_at(waits, 0)->followed;
}

/* An end of waits that have one `via`, and are all the thread's own or all of followed tasks. */
static struct cause *cause_of(struct totals *totals, const GArray *waits, cause_key key)
{
	const struct cpu_wait *first = wait_at(waits, 0);
	struct cause *cause =
		&totals_end(totals, first->via, key | (first->followed ? KEY_FOLLOWED : 0))->cause;

	/* The sums do not tell which wait has the longest segment. */
	if (!range_ns(cause->longest.range))
		cause->longest.first_followed = sole_followed(waits);
	else if (cause->longest.first_followed != sole_followed(waits))
		cause->longest.first_followed = NO_TASK;
	for (size_t i = 0; first->via != NO_CAUSE && first->followed && i < waits->len; i++)
		cause->followed_bits |=
			owner_bit(model_owner(totals->cursor.model, wait_at(waits, i)->followed));
	return cause;
}

/* Only the largest of the sums, or a holder that the totals have too, can be a largest cause. */
static void add_causes(struct totals *totals, struct kept_sums *sums)
{
	const struct model *model = totals->cursor.model;
	const struct cpu_wait *wait = wait_at(sums->waits, 0);
	const cause_key behind = cause_logs_of(model)->rest[WHEN_BEHIND_TASK];
	task_id first = holder_sums_largest(sums->holders, NO_TASK);
	task_id second = holder_sums_largest(sums->holders, first);
	uint64_t rest_ns = holder_sums_total_ns(sums->holders);
	struct cause *most = NULL;

	for (size_t i = 0; i < sums->interrupts->len; i++) {
		struct interrupt_sum it = g_array_index(sums->interrupts, struct interrupt_sum, i);

		if (it.ns)
			cause_of(totals, sums->waits, it.cause)->ns += it.ns;
	}
	if (!first)
		return;
	cause_of(totals, sums->waits, behind | first);
	cause_of(totals, sums->waits, behind | (second ?: first));
	for (size_t i = 0; i < totals->sums->ends->len; i++) {
		struct cause *it = &g_array_index(totals->sums->ends, struct end, i).cause;

		if (it->via != wait->via ||
		    (it->key & ~KEY_TASK_MASK) != (behind | (wait->followed ? KEY_FOLLOWED : 0)))
			continue;
		it->ns += holder_sums_ns(sums->holders, cause_task(it->key));
		rest_ns -= holder_sums_ns(sums->holders, cause_task(it->key));
		most = !most || cause_compare(it, most, (void *)model) < 0 ? it : most;
	}

	/* The holders of a `via` add up to one cause, which is named after the largest. */
	if (most && wait->via != NO_CAUSE)
		cause_of(totals, sums->waits, most->key)->ns += rest_ns;
}

static void add_delays(struct totals *totals, struct holder_sums *holders)
{
	tally_share(&totals->delayed_by, holder_sums_largest(holders, NO_TASK));
	for (size_t i = 0; i < totals->delayed_by.shares->len; i++) {
		struct share *share = &g_array_index(totals->delayed_by.shares, struct share, i);

		share->ns += holder_sums_ns(holders, share->key);
	}
}

/* Takes out the waits that have the ends of the first. */
static GArray *take_alike(GArray *waits)
{
	const struct cpu_wait first = *wait_at(waits, 0);
	GArray *alike = waits_new();
	size_t left = 0;

	for (size_t i = 0; i < waits->len; i++) {
		struct cpu_wait it = *wait_at(waits, i);

		if (it.via == first.via && !it.followed == !first.followed)
			g_array_append_val(alike, it);
		else
			g_array_index(waits, struct cpu_wait, left++) = it;
	}
	g_array_set_size(waits, left);
	return alike;
}

/* Empties the list. If this is false, the totals are of no use. */
static bool add_waits(struct largest_causes *largest, struct totals *totals, GArray *waits)
{
	g_autoptr(GArray) own = waits_new();
	struct kept_sums *sums;

	for (size_t i = 0; totals->options.account && i < waits->len; i++)
		if (!wait_at(waits, i)->followed)
			g_array_append_vals(own, wait_at(waits, i), 1);
	if (own->len) {
		if (!(sums = sums_of(largest, own, false)))
			return false;
		add_delays(totals, sums->holders);
	}
	while (waits->len) {
		g_autoptr(GArray) alike = take_alike(waits);

		if (!(sums = sums_of(largest, alike, true)))
			return false;
		add_causes(totals, sums);
	}
	return true;
}

struct explanation *largest_causes_of(struct largest_causes *largest,
				      const struct interval *interval, enum explain which)
{
	struct explanation *explanation = NULL;

	largest->intervals++;
	if (largest->last_causes > FEW_CAUSES) {
		g_autoptr(GArray) waits = waits_new();
		g_autoptr(totals) totals =
			totals_new(largest->cursor.model,
				   (struct totals_options){ .account = which & EXPLAIN_ACCOUNT });

		totals_use_stretches(totals, largest->stretches);
		totals->cpu_waits = waits;
		totals_add(totals, interval);
		totals_complete(totals); /* add_delays() must see every other holder */
		largest->spare_steps += STEPS_PER_CAUSE * largest->last_causes;
		if (!waits->len) {
			explanation = totals_finish(g_steal_pointer(&totals));
		} else if (add_waits(largest, totals, waits)) {
			largest->reused++;
			return totals_finish(g_steal_pointer(&totals));
		}
	}
	explanation =
		explanation ?: stretches_explain_interval(largest->stretches, interval, which);
	largest->last_causes = explanation->ends->len;
	return explanation;
}

static bool lacks_name(const struct cause *cause)
{
	return cause->via != NO_CAUSE && cause->key & KEY_FOLLOWED &&
	       cause->longest.first_followed == NO_TASK;
}

struct explanation *largest_causes_to_name(struct largest_causes *largest,
					   const struct interval *interval)
{
	uint64_t reused = largest->reused;
	g_autoptr(explanation) explanation = largest_causes_of(largest, interval, 0);

	for (size_t i = 0; largest->reused > reused && i < MIN(explanation->causes->len, 2); i++)
		if (lacks_name(cause_at(explanation, i)))
			return stretches_explain_interval(largest->stretches, interval, 0);
	return g_steal_pointer(&explanation);
}
