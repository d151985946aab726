FAST_SUBJECTS := $(addprefix $(BUILD)/tests/live/fast/,subject vforks static-vforks)
TEST_PROGRAMS += $(FAST_SUBJECTS)

FAST_FLAGS_vforks := -DWITH_VFORK
FAST_FLAGS_static-vforks := -DWITH_VFORK -static

$(FAST_SUBJECTS): tests/live/fast/subject.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -g -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) $(FAST_FLAGS_$(@F)) \
		-o $@ $< -pthread
