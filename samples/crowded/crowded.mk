TEST_PROGRAMS += $(BUILD)/samples/crowded/crowded

$(BUILD)/samples/crowded/crowded: samples/crowded/crowded.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread
