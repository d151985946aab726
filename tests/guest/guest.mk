# `make test-guest` runs the live tests, and those that may change the whole machine, on two of
# Debian's kernels in QEMU. `make guest-samples` records the bundled traces there: every
# samples/**/*.guest.sh writes its own. Both take ONLY=PATTERN.

.PHONY: test-guest guest-samples guest-deps

GUEST_KERNELS := $(BUILD)/guest/6.1 $(BUILD)/guest/6.12-rt
GUEST_TESTS = $(filter $(BUILD)/tests/live/%,$(TESTS)) $(BUILD)/tests/guest/machine_test
GUEST_SAMPLES := $(sort $(shell find samples -name '*.guest.sh'))
guest_chosen = $(foreach job,$(1),$(if $(findstring $(or $(ONLY),/),$(job)),$(job)))

guest-deps:
	@.ci/deps qemu-system-x86 busybox cpio e2fsprogs

$(BUILD)/guest/6.1:
	@mkdir -p $(@D)
	tests/guest/fetch-kernel '^linux-image-6\.1\.0-[0-9]+-cloud-amd64$$' $@

$(BUILD)/guest/6.12-rt:
	@mkdir -p $(@D)
	tests/guest/fetch-kernel '^linux-image-6\.12\..*-rt-amd64$$' $@

guest-samples: guest-deps test-programs $(BUILD)/guest/6.1
	tests/guest/boot $(BUILD)/guest/6.1 $(call guest_chosen,$(GUEST_SAMPLES))

test-guest: guest-deps test-programs $(GUEST_KERNELS) $(call guest_chosen,$(GUEST_TESTS))
	status=0; for kernel in $(GUEST_KERNELS); do \
		tests/guest/boot $$kernel $(call guest_chosen,$(GUEST_TESTS)) || status=1; \
	done; exit $$status
	$(if $(ONLY),,$(MAKE) guest-samples)
