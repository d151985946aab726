#include "cmd/record/fast/thread_rings.h"

#include "cmd/host/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

/* Neither zeros nor ones, so that a ring which was filled with one byte is seen to be wrong. */
#define FIRST_TURN (0x1234567 * CPF_TURN_)

/*
 * A thread stores its head and then loads the turn, with no fence. So it may see the old turn while
 * its store is still in its CPU's store buffer, and the head is read only this long after the turn
 * has changed. An entry that takes longer still is counted as lost, by the ring's `passed`.
 */
#define STORE_DELAY_NS (20 * NS_PER_US)

/* No store buffer holds the stores of more calls. */
#define MOST_DELAYED_CALLS 64

/* A thread's first pages are kept for the next thread, which saves it the faults. */
#define KEPT_BYTES (64 << 10)

/* What the recorder knows of a ring, whatever the shared file says. */
struct ring {
	uint64_t turn;
	uint64_t heads[2]; /* as last seen: the turn of an old one comes again after 2^28 visits */
	uint64_t passed;   /* as read before the turn last changed */
	uint64_t counted;  /* the calls that were read, or counted as lost */
	int32_t tid;
	bool has_grown; /* past KEPT_BYTES */

	/* Of the visit under way. */
	bool is_damaged, has_gone;
};

struct thread_rings {
	struct cpf_ring_ *shared;
	int fd; /* the halves are read from it: through a mapping, reading a hole would fill it */
	uint8_t *copy;
	uint64_t half_bytes;
	uint64_t since_ns; /* the start of the last collection */
	struct ring_totals totals;
	struct ring own[CPF_RINGS_];
};

/* The entries that one visit has taken from a ring. */
struct visit {
	const struct ring_reader *reader;
	void *context;
	int32_t tid;
	struct range time; /* in which the entries that are yet to be read must lie */
	size_t size, at;   /* in the copy */
	uint64_t count;
};

size_t thread_rings_file_bytes(uint64_t half_bytes)
{
	return CPF_RINGS_OFFSET_ + 2 * half_bytes * CPF_RINGS_;
}

struct thread_rings *thread_rings_new(struct cpf_shared_ *shared, int fd, uint64_t half_bytes)
{
	struct thread_rings *rings = g_new0(struct thread_rings, 1);

	rings->shared = shared->rings;
	rings->fd = fd;
	rings->copy = g_malloc0(half_bytes);
	rings->half_bytes = half_bytes;
	rings->since_ns = monotonic_ns();
	for (size_t i = 0; i < CPF_RINGS_; i++)
		rings->shared[i].turn = rings->own[i].turn = FIRST_TURN;
	return rings;
}

void thread_rings_free(struct thread_rings *rings)
{
	if (!rings)
		return;
	g_free(rings->copy);
	g_free(rings);
}

void thread_rings_count_lost(struct thread_rings *rings, uint64_t count)
{
	__atomic_fetch_add(&rings->totals.lost, count, __ATOMIC_RELAXED);
}

struct ring_totals thread_rings_totals(const struct thread_rings *rings)
{
	if (!rings)
		return (struct ring_totals){ 0 };
	return (struct ring_totals){ __atomic_load_n(&rings->totals.lost, __ATOMIC_RELAXED),
				     __atomic_load_n(&rings->totals.damaged, __ATOMIC_RELAXED),
				     __atomic_load_n(&rings->totals.used, __ATOMIC_RELAXED) };
}

static void note_damage(struct thread_rings *rings)
{
	__atomic_store_n(&rings->totals.damaged, true, __ATOMIC_RELAXED);
}

/* Steps over the next entry if it is one that cpftrace.h could have written on that CPU. */
static bool pass_entry(struct visit *visit, const uint8_t *copy, int cpu)
{
	size_t room = visit->size - visit->at;

	if (room <= sizeof(struct cpf_entry_))
		return false;

	struct cpf_entry_ entry = ring_entry_at(copy + visit->at);
	const uint8_t *name = copy + visit->at + sizeof(entry);

	if (entry.cpu != cpu || entry.tid != visit->tid || entry.time_ns < visit->time.start_ns ||
	    entry.time_ns > visit->time.end_ns || !entry.length ||
	    entry.length > MIN(room - sizeof(entry), CPF_LONGEST_LINE_) || name[entry.length - 1] ||
	    entry.pid <= 0 || entry.kind > CHAR_MAX || !strchr("BESF#=", entry.kind))
		return false;
	visit->time.start_ns = entry.time_ns;
	visit->at += sizeof(entry) + entry.length;
	visit->count++;
	return true;
}

/* Reads up to the end, or to where the half was full. False at an entry that is not valid. */
static bool read_entries(const struct thread_rings *rings, struct visit *visit)
{
	size_t end = MIN(visit->size, rings->half_bytes - CPF_LONGEST_ENTRY_ + 1);

	while (visit->at < end) {
		size_t first = visit->at;
		uint64_t since_ns = visit->time.start_ns;
		int cpu = ring_entry_at(rings->copy + first).cpu;

		while (visit->at < end && pass_entry(visit, rings->copy, cpu))
			continue;
		if (visit->at == first ||
		    !visit->reader->on_entries(visit->context, visit->tid, cpu, rings->copy + first,
					       visit->at - first)) {
			visit->time.start_ns = since_ns;
			return false;
		}
	}
	return true;
}

static off_t half_offset(const struct thread_rings *rings, size_t half)
{
	return (off_t)(CPF_RINGS_OFFSET_ + half * rings->half_bytes);
}

/* Sends the thread to its other half. A call that is under way reads the clock again. */
static void end_turn(struct thread_rings *rings, size_t index)
{
	struct ring *ring = &rings->own[index];
	struct cpf_ring_ *shared = &rings->shared[index];
	uint64_t passed = __atomic_load_n(&shared->passed, __ATOMIC_ACQUIRE), turn = ring->turn;

	ring->has_gone =
		passed == ring->passed && sched_getscheduler(ring->tid) < 0 && errno == ESRCH;
	ring->turn += CPF_TURN_;
	ring->is_damaged =
		__atomic_exchange_n(&shared->turn, ring->turn, __ATOMIC_SEQ_CST) != turn ||
		passed < ring->passed;
	ring->passed = passed;
}

/*
 * Returns the head of the turn that has ended, less that turn. A head of an older turn is left
 * alone: the thread that has stored it late must find it there, to take its entry back.
 */
static uint64_t take_head(struct ring *ring, struct cpf_ring_ *shared, size_t half)
{
	uint64_t turn = ring->turn - CPF_TURN_;
	uint64_t head = __atomic_load_n(&shared->heads[half], __ATOMIC_ACQUIRE);

	if (head == ring->heads[half] || head - turn >= CPF_TURN_) {
		ring->heads[half] = head;
		return 0;
	}
	ring->heads[half] = turn;
	return __atomic_exchange_n(&shared->heads[half], turn, __ATOMIC_ACQ_REL) - turn;
}

static void empty_half(struct thread_rings *rings, size_t index, struct visit *visit)
{
	struct ring *ring = &rings->own[index];
	size_t half = (ring->turn / CPF_TURN_ - 1) & 1;
	uint64_t used = take_head(ring, &rings->shared[index], half);

	visit->time.end_ns = monotonic_ns();
	visit->size = MIN(used, rings->half_bytes);
	ring->has_grown |= visit->size > KEPT_BYTES;
	ring->is_damaged |= used >= CPF_TURN_;
	if (used && !ring->is_damaged)
		ring->is_damaged =
			pread(rings->fd, rings->copy, visit->size,
			      half_offset(rings, 2 * index + half)) != (ssize_t)visit->size ||
			!read_entries(rings, visit);

	uint64_t without_room = used - visit->at;
	uint64_t counted = ring->counted + visit->count + without_room;
	uint64_t missed = MAX(ring->passed, counted) - counted;

	ring->is_damaged |= missed > MOST_DELAYED_CALLS;
	ring->counted = ring->is_damaged ? ring->passed : counted + missed;
	if (ring->is_damaged)
		note_damage(rings);
	else
		thread_rings_count_lost(rings, without_room + missed);
	if (missed)
		visit->time.start_ns = rings->since_ns;
	if (ring->is_damaged || without_room || missed)
		visit->reader->on_loss(visit->context, ring->tid, visit->time);
}

/* Notes a new owner, and puts back an owner that was overwritten. Returns whether it has one. */
static bool follow_owner(struct thread_rings *rings, size_t index)
{
	struct ring *ring = &rings->own[index];
	int32_t tid = __atomic_load_n(&rings->shared[index].tid, __ATOMIC_ACQUIRE);

	if (!ring->tid && tid > 0) {
		ring->tid = tid;
		__atomic_store_n(&rings->totals.used, true, __ATOMIC_RELAXED);
	} else if (tid != ring->tid) {
		note_damage(rings);
		__atomic_store_n(&rings->shared[index].tid, ring->tid, __ATOMIC_RELAXED);
	} else if (!tid &&
		   __atomic_load_n(&rings->shared[index].turn, __ATOMIC_RELAXED) != ring->turn) {
		note_damage(rings);
		__atomic_store_n(&rings->shared[index].turn, ring->turn, __ATOMIC_RELAXED);
	}
	return ring->tid;
}

static void free_ring(struct thread_rings *rings, size_t index)
{
	struct ring *ring = &rings->own[index];

	if (ring->has_grown)
		fallocate(rings->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  half_offset(rings, 2 * index), 2 * (off_t)rings->half_bytes);
	*ring = (struct ring){ ring->turn, { ring->heads[0], ring->heads[1] } };
	__atomic_store_n(&rings->shared[index].passed, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&rings->shared[index].tid, 0, __ATOMIC_RELEASE);
}

uint64_t thread_rings_collect(struct thread_rings *rings, const struct ring_reader *reader,
			      void *context)
{
	uint64_t start_ns = monotonic_ns(), visible_ns = 0;

	for (size_t i = 0; i < CPF_RINGS_; i++) {
		if (!follow_owner(rings, i))
			continue;
		end_turn(rings, i);
		visible_ns = monotonic_ns() + STORE_DELAY_NS;
	}

	/* A sleep would add two switches to the trace, and cost as much. */
	while (monotonic_ns() < visible_ns)
		continue;
	for (size_t i = 0; i < CPF_RINGS_; i++) {
		const struct ring *ring = &rings->own[i];

		if (!ring->tid)
			continue;
		empty_half(rings, i,
			   &(struct visit){ reader, context, ring->tid, { rings->since_ns } });
		if (ring->has_gone)
			free_ring(rings, i);
	}
	rings->since_ns = start_ns;
	return start_ns;
}
