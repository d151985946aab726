CONFINED := $(BUILD)/tests/live/channel/confined
TEST_PROGRAMS += $(CONFINED) $(CONFINED)-static $(CONFINED)-pointer $(CONFINED)-host $(CONFINED).so
CONFINED_CC = $(CC) -std=gnu11 -O2 -g -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) -o $@ $< -pthread

$(CONFINED): tests/live/channel/confined.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CONFINED_CC) -Wl,-z,now

$(CONFINED)-static: tests/live/channel/confined.c $(CONFINED)
	$(CONFINED_CC) -static -DSTATIC

$(CONFINED)-pointer: tests/live/channel/confined.c $(CONFINED)
	$(CONFINED_CC) -DBY_POINTER

# The checkpoints are in a plugin, and the program that confines itself has none.
$(CONFINED)-host: tests/live/channel/confined.c $(CONFINED)
	$(CONFINED_CC) -DCPFTRACE_DISABLE -fno-pie -no-pie

$(CONFINED).so: tests/live/channel/confined.c $(CONFINED)
	$(CONFINED_CC) -shared -fPIC
