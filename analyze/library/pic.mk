# libcpftrace takes what it needs from the analyzer's own objects, so they are position independent.
$(ANALYZE_OBJECTS): ALL_CFLAGS += -fPIC -fno-semantic-interposition
$(ANALYZE_OBJECTS): analyze/library/pic.mk
