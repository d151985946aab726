#include "format/dat/unpack_pool.h"

#include "base/parallel.h"

/* The merge and the model have a thread each. The model keeps up with two of these, or three. */
#define OTHER_THREADS 2
#define MOST_THREADS 4

#define MOST_DECODED_BYTES (4 << 20)

/* Each CPU holds a chunk, and decoding takes a quarter more. Past this it must save that. */
#define MOST_HELD_BYTES (64 << 20)

/* The first jobs of a pass fail on its new names, so only more failures in a row count. */
#define TRIAL_JOBS 4
#define SKIPPED_JOBS 15

/* What one thread keeps from job to job. */
struct worker {
	struct unpacker *unpacker;
	struct decoder *helper;

	/* Pages that are decoded at once. Reusing one block keeps them in the CPU's cache. */
	void *pages;
	size_t page_room;
};

struct unpack_pool {
	enum compression compression;
	const struct decoder *decoder;
	struct worker here;
	bool has_spare_cpus;
	unsigned int failures, skips; /* see review_decoding() */
	int thread_count;
	GPtrArray *threads; /* NULL until the first push */

	/* The memory of the last released job. Fresh memory costs a page fault for each 4 KiB. */
	void *spare;
	size_t spare_size;
	size_t held_bytes; /* by all jobs */

	GMutex lock;
	GCond pushed, finished;
	GQueue queue;
	bool closing;
};

static void worker_clear(struct worker *worker)
{
	unpacker_free(worker->unpacker);
	decoder_free(worker->helper);
	g_free(worker->pages);
}

struct unpack_pool *unpack_pool_new(enum compression compression, const struct decoder *decoder)
{
	struct unpack_pool *pool = g_new0(struct unpack_pool, 1);
	int cpus = (int)parallel_cpus();

	pool->compression = compression;
	pool->decoder = decoder;
	pool->has_spare_cpus = cpus > OTHER_THREADS;
	pool->thread_count = cpus > 1 ? CLAMP(cpus - OTHER_THREADS, 1, MOST_THREADS) : 0;
	g_mutex_init(&pool->lock);
	g_cond_init(&pool->pushed);
	g_cond_init(&pool->finished);
	return pool;
}

void unpack_pool_free(struct unpack_pool *pool)
{
	g_mutex_lock(&pool->lock);
	pool->closing = true;
	g_cond_broadcast(&pool->pushed);
	g_mutex_unlock(&pool->lock);
	g_clear_pointer(&pool->threads, g_ptr_array_unref);
	worker_clear(&pool->here);
	g_free(pool->spare);
	g_mutex_clear(&pool->lock);
	g_cond_clear(&pool->pushed);
	g_cond_clear(&pool->finished);
	g_free(pool);
}

int unpack_pool_threads(const struct unpack_pool *pool)
{
	return pool->thread_count;
}

static struct slice unpack_to(const struct unpack_pool *pool, struct worker *worker,
			      const struct unpack_job *job, void *out)
{
	if (!worker->unpacker)
		worker->unpacker = unpacker_new(pool->compression);
	return (struct slice){ out, unpack(worker->unpacker, job->packed, out, job->size) };
}

static void decode_job(const struct unpack_pool *pool, struct worker *worker,
		       struct unpack_job *job)
{
	struct pages_to_decode input = { job->pages, job->page_bytes, job->cpu, job->packed.at };

	if (!worker->helper)
		worker->helper = decoder_new_helper(pool->decoder);
	if (job->packed.at) {
		if (worker->page_room < job->size) {
			g_free(worker->pages);
			worker->pages = g_malloc(worker->page_room = job->size);
		}
		input.pages = unpack_to(pool, worker, job, worker->pages);
		job->pages = (struct slice){ job->memory, input.pages.size };
	}
	job->decoded = decode_pages(worker->helper, &input, job->memory);
	job->repeated = decoder_take_repeated(worker->helper);
}

static void run(const struct unpack_pool *pool, struct worker *worker, struct unpack_job *job)
{
	if (!job->memory)
		return;
	if (job->decodes)
		decode_job(pool, worker, job);
	else
		job->pages = unpack_to(pool, worker, job, job->memory);
}

/* The lock is held before and after. */
static void run_queued(struct unpack_pool *pool, struct unpack_job *job, struct worker *worker)
{
	g_queue_unlink(&pool->queue, &job->link);
	job->state = UNPACKING_RUNNING;
	g_mutex_unlock(&pool->lock);
	run(pool, worker, job);
	g_mutex_lock(&pool->lock);
	job->state = UNPACKING_DONE;
}

static void *serve(void *context)
{
	struct unpack_pool *pool = context;
	struct worker worker = { 0 };

	g_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (pool->queue.head) {
			run_queued(pool, pool->queue.head->data, &worker);
			g_cond_signal(&pool->finished);
		} else {
			g_cond_wait(&pool->pushed, &pool->lock);
		}
	}
	g_mutex_unlock(&pool->lock);
	worker_clear(&worker);
	return NULL;
}

static void join(void *thread)
{
	g_thread_join(thread);
}

static void start_threads(struct unpack_pool *pool)
{
	pool->threads = g_ptr_array_new_with_free_func(join);
	for (int i = 0; i < pool->thread_count; i++) {
		GThread *thread = g_thread_try_new("cpftrace-unpack", serve, pool, NULL);

		if (thread)
			g_ptr_array_add(pool->threads, thread);
	}
}

static void give_memory(struct unpack_pool *pool, struct unpack_job *job)
{
	size_t bytes = job->packed.at ? job->size : 0;

	if (job->decodes)
		bytes = decoded_pages_bytes(job->size, job->page_bytes);

	/* Jobs that decode and jobs that do not take turns with the same blocks. */
	if (pool->spare && pool->spare_size >= bytes && pool->spare_size <= bytes + bytes / 2) {
		job->memory = g_steal_pointer(&pool->spare);
		job->memory_bytes = pool->spare_size;
	} else {
		job->memory = g_try_malloc(bytes);
		job->memory_bytes = bytes;
	}
	pool->held_bytes += job->memory_bytes;
}

/* A chunk of an unusual size is only unpacked, so that no thread keeps a block of that size. */
static bool choose_decoding(struct unpack_pool *pool, const struct unpack_job *job)
{
	if (!pool->skips)
		return pool->decoder && job->size && job->size <= MOST_DECODED_BYTES &&
		       pool->held_bytes < MOST_HELD_BYTES;
	pool->skips--;
	return false;
}

/* With no CPU to spare, decoding ahead repays the copying of its events only if records repeat. */
static void review_decoding(struct unpack_pool *pool, const struct unpack_job *job)
{
	if (!job->decodes || pool->has_spare_cpus)
		return;
	pool->failures = job->repeated ? 0 : pool->failures + 1;
	pool->skips = pool->failures > TRIAL_JOBS ? SKIPPED_JOBS : 0;
}

void unpack_pool_push(struct unpack_pool *pool, struct unpack_job *job)
{
	if (!pool->threads)
		start_threads(pool);
	job->link.data = job;
	job->decodes = choose_decoding(pool, job);
	give_memory(pool, job);
	g_mutex_lock(&pool->lock);
	job->state = UNPACKING_QUEUED;
	g_queue_push_tail_link(&pool->queue, &job->link);
	g_mutex_unlock(&pool->lock);
	g_cond_signal(&pool->pushed);
}

void unpack_pool_finish(struct unpack_pool *pool, struct unpack_job *job)
{
	if (!job->link.data) {
		give_memory(pool, job);
		run(pool, &pool->here, job);
		return;
	}
	g_mutex_lock(&pool->lock);
	while (job->state != UNPACKING_DONE) {
		if (job->state == UNPACKING_QUEUED)
			run_queued(pool, job, &pool->here);
		else if (pool->queue.head)
			run_queued(pool, pool->queue.head->data, &pool->here);
		else
			g_cond_wait(&pool->finished, &pool->lock);
	}
	g_mutex_unlock(&pool->lock);
	review_decoding(pool, job);
}

void unpack_pool_release(struct unpack_pool *pool, struct unpack_job *job)
{
	g_mutex_lock(&pool->lock);
	if (job->state == UNPACKING_QUEUED)
		g_queue_unlink(&pool->queue, &job->link);
	while (job->state == UNPACKING_RUNNING)
		g_cond_wait(&pool->finished, &pool->lock);
	g_mutex_unlock(&pool->lock);
	pool->held_bytes -= job->memory_bytes;
	g_free(pool->spare);
	pool->spare = job->memory;
	pool->spare_size = job->memory_bytes;
}
