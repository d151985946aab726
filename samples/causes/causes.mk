TEST_PROGRAMS += $(BUILD)/samples/causes/causes

$(BUILD)/samples/causes/causes: samples/causes/causes.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread
