TEST_PROGRAMS += $(BUILD)/samples/loader/loader

$(BUILD)/samples/loader/loader: samples/loader/loader.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread -ldl
