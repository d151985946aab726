# `make test-guest` runs the live tests, and those that may change the whole machine, on two of
# Debian's kernels in QEMU. `make guest-samples` records the bundled traces there: every
# samples/**/*.guest.sh writes its own. Both take ONLY=PATTERN.

.PHONY: test-systemd test-guest guest-samples guest-deps

GUEST_KERNELS := $(BUILD)/guest/6.1 $(BUILD)/guest/6.12-rt
GUEST_TESTS = $(filter $(BUILD)/tests/live/%,$(TESTS)) $(BUILD)/tests/guest/machine_test
GUEST_SAMPLES := $(sort $(shell find samples -name '*.guest.sh'))
guest_chosen = $(strip $(foreach job,$(1),$(if $(findstring $(or $(ONLY),/),$(job)),$(job))))

# Jobs that measure times get one CPU, whose clock counts instructions.
GUEST_STEADY := samples/causes/causes.guest.sh samples/crowded/crowded.guest.sh \
	samples/realtime/realtime.guest.sh samples/requests/pool.guest.sh \
	$(addprefix $(BUILD)/tests/live/,causes_test cycles_test generated_code_test parser_test \
		profiler_test record_profile_test unprivileged_test)
GUEST_STEADY_CPUS := -accel tcg -icount shift=1,sleep=off -smp 1

# The other live tests get two that take turns in one thread. Each event that is enabled interrupts
# every CPU, and with a thread for each that waits for the scheduler of a busy host.
GUEST_PAIRED = $(filter-out $(GUEST_STEADY),$(filter $(BUILD)/tests/live/%,$(TESTS)))
GUEST_PAIRED_CPUS := -accel tcg,thread=single -smp 2

# Commands that run the chosen ones of the jobs $(2) on the kernel $(1), and set `status` on failure.
guest_run = $(call guest_boot,$(1),$(filter-out $(GUEST_STEADY) $(GUEST_PAIRED),$(2))) \
	$(call guest_boot,$(1),$(filter $(GUEST_PAIRED),$(2)),$(GUEST_PAIRED_CPUS)) \
	$(call guest_boot,$(1),$(filter $(GUEST_STEADY),$(2)),$(GUEST_STEADY_CPUS))
guest_boot = $(if $(call guest_chosen,$(2)), \
	GUEST_CPUS='$(3)' tests/guest/boot $(1) $(call guest_chosen,$(2)) || status=1;)
guest_need = $(if $(call guest_chosen,$(1)),,$(error ONLY=$(ONLY) matches none of $(1)))

guest-deps:
	@.ci/deps qemu-system-x86 cpio e2fsprogs $(if $(shell command -v busybox),,busybox)

$(BUILD)/guest/6.1:
	@mkdir -p $(@D)
	tests/guest/fetch-kernel '^linux-image-6\.1\.0-[0-9]+-cloud-amd64$$' $@

$(BUILD)/guest/6.12-rt:
	@mkdir -p $(@D)
	tests/guest/fetch-kernel '^linux-image-6\.12\..*-rt-amd64$$' $@

guest-samples: guest-deps test-programs $(BUILD)/guest/6.1
	$(call guest_need,$(GUEST_SAMPLES))
	status=0; $(call guest_run,$(BUILD)/guest/6.1,$(GUEST_SAMPLES)) exit $$status

test-guest: guest-deps test-programs $(GUEST_KERNELS) $$(call guest_chosen,$$(GUEST_TESTS))
	$(call guest_need,$(GUEST_TESTS))
	status=0; $(foreach k,$(GUEST_KERNELS),$(call guest_run,$(k),$(GUEST_TESTS))) exit $$status
	$(if $(ONLY),,$(MAKE) test-systemd guest-samples)

$(BUILD)/tests/guest/cpftrace@.service: .packaging/cpftrace@.service.in
	@mkdir -p $(@D)
	$(call fill_unit,/project/build)

# The template unit, under the real systemd.
UNIT_JOB := tests/guest/unit.sh
test-systemd: guest-deps $(BUILD)/cpftrace $(BUILD)/tests/guest/cpftrace@.service $(BUILD)/guest/6.1
	@.ci/deps systemd redis-server
	GUEST_FILES='build/cpftrace build/tests/guest/cpftrace@.service tests/guest/systemd-init $(UNIT_JOB)' \
	GUEST_APPEND=rdinit=/project/tests/guest/systemd-init \
	GUEST_PROGRAMS='/lib/systemd/systemd /usr/bin/systemctl /usr/bin/redis-server /usr/bin/redis-cli' \
	GUEST_CPUS='$(GUEST_PAIRED_CPUS)' tests/guest/boot $(BUILD)/guest/6.1 $(UNIT_JOB)
