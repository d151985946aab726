# Built as a distribution would, without frame pointers. Source paths are kept relative.

PLUGINS_DIR := $(BUILD)/samples/plugins
PLUGINS_CFLAGS = -std=gnu11 -O2 -g -fomit-frame-pointer -ffile-prefix-map=$(CURDIR)=. \
	-D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR)

TEST_PROGRAMS += $(PLUGINS_DIR)/host $(PLUGINS_DIR)/index.so $(PLUGINS_DIR)/render.so

$(PLUGINS_DIR)/host: samples/plugins/host.c samples/plugins/plugin.h include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(PLUGINS_CFLAGS) -o $@ $< -pthread -ldl

$(PLUGINS_DIR)/%.so: samples/plugins/%.c samples/plugins/plugin.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(PLUGINS_CFLAGS) -fPIC -shared -o $@ $<
