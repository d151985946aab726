# What unprivileged_test runs.

UNPRIVILEGED_PROGRAMS := $(addprefix $(BUILD)/tests/live/unprivileged_,workload no_perf)
TEST_PROGRAMS += $(UNPRIVILEGED_PROGRAMS)

$(UNPRIVILEGED_PROGRAMS): $(BUILD)/%: %.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread \
		-Wl,--as-needed -lseccomp
