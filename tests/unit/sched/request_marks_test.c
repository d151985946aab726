#include "sched/request_marks.h"
#include "tests/support/test.h"

#define COUNT 260

/* Each number takes every width, and the other members their largest values. */
static struct mark mark_at(uint32_t index, uint64_t after_ns)
{
	uint64_t wide = index % 65 ? UINT64_MAX >> (index % 65 - 1) : 0;
	struct mark mark = { .time_ns = after_ns + (wide >> 9),
			     .frame = index % 2 ? wide : ~wide,
			     .id = wide,
			     .task = index % 2 ? LIMIT_TASKS + IDLE_TASK : index,
			     .name = (name_id)wide,
			     .index = index,
			     .cpu = index % 3 ? LIMIT_CPUS - 1 : index,
			     .role = index < COUNT / 2 ? MARK_ENTER : MARK_SERVING };

	MARK_FLAGS(&mark) = index % 128;
	return mark;
}

static void add_marks(struct request_marks *marks, uint32_t end)
{
	while (marks->count < end) {
		struct mark mark = mark_at(marks->count, marks->last_ns);

		request_marks_add(marks, &mark);
	}
}

static void assert_marks(const struct model *model, uint32_t count)
{
	struct mark_walk walk = request_marks_walk(model);
	struct mark wanted = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		wanted = mark_at(i, wanted.time_ns);
		assert_true(mark_next(&walk));
		assert_memory_equal(&walk.mark, &wanted, sizeof(wanted));
	}
	assert_false(mark_next(&walk));
}

static void marks_come_back_as_they_were_added(G_GNUC_UNUSED void **state)
{
	struct model model = { 0 };

	assert_marks(&model, 0);
	add_marks(&model.request_marks, COUNT / 2);

	struct request_marks half = model.request_marks;

	add_marks(&model.request_marks, COUNT);
	assert_marks(&model, COUNT);
	assert_true(request_marks_have(&model, MARK_SERVING));
	request_marks_rewind(&model.request_marks, &half);
	assert_marks(&model, COUNT / 2);
	assert_false(request_marks_have(&model, MARK_SERVING));
	add_marks(&model.request_marks, COUNT);
	assert_marks(&model, COUNT);
	request_marks_clear(&model.request_marks);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(marks_come_back_as_they_were_added),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
