TEST_PROGRAMS += $(BUILD)/samples/journal/journal

$(BUILD)/samples/journal/journal: samples/journal/journal.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread
