TEST_PROGRAMS += $(BUILD)/tests/live/record/actor

$(BUILD)/tests/live/record/actor: tests/live/record/actor.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -g -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread
