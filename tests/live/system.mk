TEST_PROGRAMS += $(BUILD)/tests/live/system/caller

$(BUILD)/tests/live/system/caller: tests/live/system/caller.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread
