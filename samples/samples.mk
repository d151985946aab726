# `make demo` records samples/demo.c and reports on it.

.PHONY: demo
TEST_PROGRAMS += $(BUILD)/samples/demo

$(BUILD)/samples/demo: samples/demo.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -g -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -o $@ $<

demo: $(BUILD)/cpftrace $(BUILD)/samples/demo
	@samples/demo.sh $(BUILD)
