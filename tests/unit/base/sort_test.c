#include "base/sort.h"
#include "tests/support/test.h"

struct item {
	uint64_t serial, key;
};

static void check_sort(uint32_t count, uint64_t base, unsigned int bits, bool skewed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(count + bits);
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(struct item));
	g_autofree uint64_t *keys = g_new(uint64_t, count);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t wide = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

		keys[i] = base + (wide >> (64 - bits) >> (skewed ? i % 64 : 0));
		g_array_append_vals(items, &(struct item){ i, keys[i] }, 1);
	}
	sort_by_key(items, offsetof(struct item, key));
	assert_int_equal(items->len, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct item *item = &g_array_index(items, struct item, i);

		assert_int_equal(item->key, keys[item->serial]);
		if (i)
			assert_true(item[-1].key < item->key ||
				    (item[-1].key == item->key && item[-1].serial < item->serial));
	}
}

static void keys_of_any_width_are_sorted_and_equals_keep_their_order(G_GNUC_UNUSED void **state)
{
	for (unsigned int bits = 1; bits <= 64; bits += 7) {
		check_sort(0, 0, bits, false);
		check_sort(50, 0, bits, false);
		check_sort(3000, bits < 64 ? INT64_MAX : 0, bits, false);
		check_sort(10000, 0, bits, true);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_of_any_width_are_sorted_and_equals_keep_their_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
