# The sample that links libcpftrace, once with each of the two libraries.

SELFCHECK := $(BUILD)/samples/selfcheck/selfcheck
SELFCHECK_OBJECT := $(call objects,samples/selfcheck/selfcheck.c)

TEST_PROGRAMS += $(SELFCHECK) $(SELFCHECK)-static

$(SELFCHECK): $(SELFCHECK_OBJECT) $(BUILD)/libcpftrace.so
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $< -L$(BUILD) -lcpftrace -Wl,-rpath,'$$ORIGIN/../..'

$(SELFCHECK)-static: $(SELFCHECK_OBJECT) $(BUILD)/libcpftrace.a
	@mkdir -p $(@D)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)
