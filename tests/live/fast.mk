FAST_SUBJECTS := $(addprefix $(BUILD)/tests/live/fast/,subject vforks static-vforks bound-vforks \
	fixed-vforks pointer-vforks pic vforks.so)
TEST_PROGRAMS += $(FAST_SUBJECTS)

FAST_FLAGS_vforks := -DWITH_VFORK
FAST_FLAGS_static-vforks := -DWITH_VFORK -DWITHOUT_DLOPEN -static
FAST_FLAGS_bound-vforks := -DWITH_VFORK -fno-plt -Wl,-z,now,-z,relro
FAST_FLAGS_fixed-vforks := -DWITH_VFORK -fno-PIE -no-pie
FAST_FLAGS_pointer-vforks := -DWITH_VFORK -DBY_POINTER
# The code of a library, which finds a thread's ring by its tid.
FAST_FLAGS_pic := -fPIC
FAST_FLAGS_vforks.so := -DWITH_VFORK -fPIC -shared

$(FAST_SUBJECTS): tests/live/fast/subject.c include/cpftrace.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -g -D_GNU_SOURCE -Iinclude $(WARNINGS) $(WERROR) $(FAST_FLAGS_$(@F)) \
		-o $@ $< -pthread
