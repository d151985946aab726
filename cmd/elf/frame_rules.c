#include "cmd/elf/frame_rules.h"

#include "base/hash.h"
#include "base/search.h"
#include "cmd/elf/debug_file.h"

#define MOST_BYTES (32 << 20) /* about 70,000 rules; then all are dropped */

#define RECENT_BITS 14

/* The file offsets of a binary that have one rule. */
struct place {
	uint64_t binary_id, start, end;
};

struct recent {
	uint64_t binary_id, offset;
	const struct frame_rule *rule;
};

struct frame_rules {
	uint8_t registers;
	GTree *known;	      /* struct place -> struct frame_rule */
	GHashTable *searched; /* the binaries whose debug file was looked for, by id */
	size_t bytes;
	struct recent recent[1 << RECENT_BITS]; /* by hash; most callers are the same each time */
};

static int by_place(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
	const struct place *a = left, *b = right;

	return COMPARE(a->binary_id, b->binary_id) ?: COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

struct frame_rules *frame_rules_new(uint8_t registers)
{
	struct frame_rules *rules = g_new0(struct frame_rules, 1);

	rules->registers = registers;
	rules->known = g_tree_new_full(by_place, NULL, g_free, g_free);
	rules->searched = g_hash_table_new(NULL, NULL);
	return rules;
}

void frame_rules_free(struct frame_rules *rules)
{
	g_tree_unref(rules->known);
	g_hash_table_unref(rules->searched);
	g_free(rules);
}

static struct frame_rule *fetch(const struct frame_rules *rules, struct binary *binary,
				uint64_t offset)
{
	g_autoptr(GVariant) answer = parser_ask(
		binary, ASK_FRAME_RULE, g_variant_new("(ty)", offset, rules->registers), NULL);
	gsize size;

	if (!answer)
		return NULL;

	const void *bytes = g_variant_get_fixed_array(answer, &size, 1);
	g_autofree struct frame_rule *rule = g_memdup2(bytes, size);

	if (size >= sizeof(*rule) && rule->count <= MOST_FRAME_OPS &&
	    size == FRAME_RULE_BYTES(rule->count) && offset >= rule->start && offset < rule->end)
		return g_steal_pointer(&rule);
	parser_reject(binary, NULL);
	return NULL;
}

/* Samples wait while a debug file is looked for, so that is done once, and only if it may help. */
static struct frame_rule *fetch_from_any_file(struct frame_rules *rules, struct binary *binary,
					      uint64_t offset)
{
	struct frame_rule *rule = fetch(rules, binary, offset);

	if (!rule || rule->kind != FRAME_UNKNOWN ||
	    !g_hash_table_add(rules->searched, GSIZE_TO_POINTER(binary->id)) ||
	    !debug_file_of(binary))
		return rule;
	g_free(rule);
	return fetch(rules, binary, offset);
}

static int towards(const void *candidate, const void *target)
{
	const struct place *place = candidate, *wanted = target;

	return COMPARE(wanted->binary_id, place->binary_id)
		       ?: (wanted->start >= place->end) - (wanted->start < place->start);
}

/* No rule is replaced, since `recent` may point to it. Returns the one that stays. */
static const struct frame_rule *keep(struct frame_rules *rules, uint64_t binary_id,
				     struct frame_rule *rule)
{
	struct place place = { binary_id, rule->start, rule->end };
	const struct frame_rule *same = g_tree_lookup(rules->known, &place);

	if (same) {
		g_free(rule);
		return same;
	}
	if (rules->bytes > MOST_BYTES) {
		g_tree_remove_all(rules->known);
		memset(rules->recent, 0, sizeof(rules->recent));
		rules->bytes = 0;
	}
	rules->bytes += sizeof(place) + FRAME_RULE_BYTES(rule->count);
	g_tree_insert(rules->known, g_memdup2(&place, sizeof(place)), rule);
	return rule;
}

static const struct frame_rule *find(struct frame_rules *rules, struct binary *binary,
				     uint64_t offset)
{
	struct frame_rule *rule =
		g_tree_search(rules->known, towards, &(struct place){ binary->id, offset });

	if (rule || binary->failure || binary_changed(binary))
		return rule;
	rule = fetch_from_any_file(rules, binary, offset);
	return rule ? keep(rules, binary->id, rule) : NULL;
}

const struct frame_rule *frame_rules_at(struct frame_rules *rules, struct binary *binary,
					uint64_t offset)
{
	uint64_t hash = (offset ^ binary->id << 32) * GOLDEN_RATIO;
	struct recent *recent = &rules->recent[hash >> (64 - RECENT_BITS)];

	if (!recent->rule || recent->binary_id != binary->id || recent->offset != offset) {
		const struct frame_rule *rule = find(rules, binary, offset);

		*recent = (struct recent){ binary->id, offset, rule };
	}
	return recent->rule;
}
