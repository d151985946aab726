PARSER_APP := $(BUILD)/tests/live/parser/app
TEST_PROGRAMS += $(PARSER_APP)

$(PARSER_APP): tests/live/parser/app.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O0 -g $(WARNINGS) $(WERROR) -o $@ $<
