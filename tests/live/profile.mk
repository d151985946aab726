TEST_PROGRAMS += $(BUILD)/tests/live/profile/acts

$(BUILD)/tests/live/profile/acts: tests/live/profile/acts.cpp include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CXX) -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls -Iinclude -Wall -Wextra \
		$(WERROR) -o $@ $< -pthread -ldl
