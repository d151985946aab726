#include "interval/gate.h"

#include <string.h>

static bool parse_statistic(struct gate *gate, const char *name)
{
	static const struct {
		const char *name;
		enum statistic statistic;
		uint32_t millipercent;
	} named[] = {
		{ "min", STATISTIC_PERCENTILE, 0 },
		{ "median", STATISTIC_PERCENTILE, 50000 },
		{ "max", STATISTIC_PERCENTILE, 100000 },
		{ "mean", STATISTIC_MEAN },
		{ "total", STATISTIC_TOTAL },
	};
	uint64_t billionths;

	for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
		if (!strcmp(name, named[i].name)) {
			gate->statistic = named[i].statistic;
			gate->millipercent = named[i].millipercent;
			return true;
		}
	}
	if (name[0] != 'p' || !parse_seconds(name + 1, &billionths, NULL) ||
	    billionths > 100 * NS_PER_S || billionths % NS_PER_MS)
		return false;
	gate->millipercent = billionths / NS_PER_MS;
	return true;
}

/* Takes "wall." or a state and its dot off the front. */
static const char *parse_subject(struct gate *gate, const char *text)
{
	for (enum state state = 0; state < STATES; state++) {
		size_t length = strlen(state_name(state));

		if (!strncmp(text, state_name(state), length) && text[length] == '.') {
			gate->on_state = true;
			gate->state = state;
			return text + length + 1;
		}
	}
	return g_str_has_prefix(text, "wall.") ? text + strlen("wall.") : text;
}

bool gate_parse(struct gate *gate, const char *text, GError **error)
{
	g_auto(GStrv) sides = g_strsplit(text, ">", 2);

	*gate = (struct gate){ .text = text };
	if (g_strv_length(sides) != 2)
		return fail(
			error,
			"--fail-if takes what must not happen, as in 'p99>2ms', and '%s' has no >; "
			"quote it, or the shell takes the > for itself",
			text);
	if (!parse_statistic(gate, parse_subject(gate, g_strstrip(sides[0]))))
		return fail(
			error,
			"--fail-if: '%s' is not min, max, mean, total or a percentile such as p99, "
			"alone or after running., runnable., sleeping., blocked. or unknown.",
			sides[0]);
	gate->or_equal = sides[1][0] == '=';
	if (parse_duration(g_strstrip(sides[1] + gate->or_equal), &gate->limit_ns, error))
		return true;
	g_prefix_error(error, "--fail-if: ");
	return false;
}

static uint64_t statistic_of(const struct gate *gate, GArray *values)
{
	uint64_t total_ns = 0;

	if (gate->statistic == STATISTIC_PERCENTILE) {
		values_sort(values);
		return values_percentile(values, gate->millipercent);
	}
	for (size_t i = 0; i < values->len; i++)
		total_ns += g_array_index(values, uint64_t, i);
	return gate->statistic == STATISTIC_MEAN ? total_ns / MAX(values->len, 1) : total_ns;
}

static bool exceeds(const struct gate *gate, uint64_t value_ns)
{
	return value_ns > gate->limit_ns || (gate->or_equal && value_ns == gate->limit_ns);
}

/* A state's time lies between what is known of it and that plus what may be hiding it. */
static struct bounds measure_in_model(const void *model, const struct gate *gate,
				      const struct interval *interval)
{
	uint64_t least_ns = range_ns(interval->range), most_ns = least_ns;

	if (gate->on_state) {
		struct budget budget = budget_of(model, interval->task, interval->range);

		least_ns = most_ns = budget.ns[gate->state];
		if (gate->state != STATE_UNKNOWN)
			most_ns += budget.ns[STATE_UNKNOWN];
		if (gate->state == STATE_RUNNABLE)
			most_ns += budget.unwoken_ns;
	}
	return (struct bounds){ least_ns, most_ns };
}

static void add_bounds(struct bounds bounds, GArray *least, GArray *most)
{
	g_array_append_val(least, bounds.least_ns);
	g_array_append_val(most, bounds.most_ns);
}

static struct gate_result undecided(struct gate_result result, const char *reason)
{
	result.ruling = RULING_UNDECIDED;
	result.reason = reason;
	return result;
}

struct gate_result gate_judge(const struct gate *gate, const struct model *model,
			      const struct selection *selection)
{
	return gate_judge_within(gate, model, selection, measure_in_model, model);
}

struct gate_result gate_judge_within(const struct gate *gate, const struct model *model,
				     const struct selection *selection, gate_measure *measure,
				     const void *context)
{
	const struct group *group = selection_group(selection, 0);
	g_autoptr(GArray) least = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GArray) most = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct gate_result result = { RULING_PASSED };

	if (!group || group->incomplete == group->intervals->len)
		return undecided(result, "there is no complete interval");
	if (!group_has_checkpoints(group) && selection->unpaired)
		return undecided(result, "the checkpoints make no interval");
	for (size_t i = 0; i < group->intervals->len; i++)
		if (group_interval(group, i)->complete &&
		    (selection->focus == ANY_INTERVAL || (size_t)selection->focus == i))
			add_bounds(measure(context, gate, group_interval(group, i)), least, most);
	if (!least->len)
		return undecided(result, "the interval is incomplete");

	result.measured = true;
	result.value_ns = statistic_of(gate, least);
	if (exceeds(gate, result.value_ns))
		result.ruling = RULING_BREACHED;
	else if (selection->focus == ANY_INTERVAL &&
		 task_touched_by_loss(model, NO_TASK, selection->window))
		return undecided(result,
				 "events were lost, and a slow interval may have gone with them");
	else if (exceeds(gate, statistic_of(gate, most)))
		return undecided(result,
				 "time that the trace cannot account for could hide a breach");
	return result;
}
