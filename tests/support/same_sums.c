#include "tests/support/same_sums.h"

#include "tests/support/test.h"

void assert_same_ends(const struct explanation *a, const struct explanation *b)
{
	assert_int_equal(a->migrations, b->migrations);
	assert_int_equal(a->ends->len, b->ends->len);
	for (size_t i = 0; i < a->ends->len; i++) {
		const struct cause *x = &g_array_index(a->ends, struct cause, i);
		const struct cause *y = &g_array_index(b->ends, struct cause, i);

		assert_int_equal(x->key, y->key);
		assert_int_equal(x->via, y->via);
		assert_int_equal(x->ns, y->ns);
		assert_int_equal(x->inversion_ns, y->inversion_ns);
		assert_int_equal(x->followed_bits, y->followed_bits);
	}
}

void assert_same_examples(const struct explanation *a, const struct explanation *b)
{
	for (size_t i = 0; i < a->ends->len; i++) {
		const struct example *x = &g_array_index(a->ends, struct cause, i).longest;
		const struct example *y = &g_array_index(b->ends, struct cause, i).longest;

		assert_memory_equal(&x->range, &y->range, sizeof(x->range));
		assert_int_equal(x->victim, y->victim);
		assert_int_equal(x->holder, y->holder);
		assert_int_equal(x->cpu, y->cpu);
		assert_int_equal(x->depth, y->depth);
		assert_int_equal(x->first_followed, y->first_followed);
	}
}
