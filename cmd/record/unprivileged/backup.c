#include "cmd/record/unprivileged/backup.h"

#include "cmd/host/clock.h"

struct backup {
	struct partial_file *file;
	struct backup_source source;
	uint64_t due_ns;
	GThread *thread;
	int busy; /* while set, the thread owns the copies, `file` and `due_ns` */

	/* The copies. The lines' texts never move, so they are shared. */
	uint64_t end_ns;
	struct inbox_contents contents;
	struct observation *observation;
	struct channel channel;
};

struct backup *backup_new(struct partial_file *file, struct backup_source source)
{
	struct backup *backup = g_new(struct backup, 1);

	*backup = (struct backup){ file, source, monotonic_ns() + PARTIAL_FIRST_UPDATE_NS };
	return backup;
}

void backup_free(struct backup *backup)
{
	if (backup && backup->thread)
		g_thread_join(backup->thread);
	g_free(backup);
}

static void copy_sender(void *tid, void *sender, void *senders)
{
	g_hash_table_insert(senders, tid, g_memdup2(sender, sizeof(struct sender)));
}

static void append_all(GArray *to, const GArray *from)
{
	g_array_append_vals(to, from->data, from->len);
}

static void take_copies(struct backup *backup)
{
	const struct backup_source *source = &backup->source;
	struct observation *observation = backup->observation = observation_new();

	backup->channel = *source->contents->channel;
	backup->contents = *source->contents;
	backup->contents.channel = &backup->channel;
	backup->contents.ended_early = true;
	backup->contents.lines = g_array_copy(source->contents->lines);
	backup->contents.senders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_foreach(source->contents->senders, copy_sender, backup->contents.senders);
	append_all(observation->switches, source->observation->switches);
	append_all(observation->switch_gaps, source->observation->switch_gaps);
	if (source->switches)
		own_switches_note_limit(source->switches, observation);
	proc_poller_collect(source->poller, 0, observation);
}

static void write_trace(struct backup *backup)
{
	if (backup->source.switches)
		own_switches_order(backup->observation);

	g_autoptr(GArray) pieces =
		unprivileged_pieces(backup->source.plan, &backup->contents, backup->observation);

	if (pieces)
		partial_file_update(backup->file, pieces, false, backup->end_ns);
}

static void *update(void *context)
{
	struct backup *backup = context;

	write_trace(backup);
	g_array_unref(backup->contents.lines);
	g_hash_table_unref(backup->contents.senders);
	observation_free(backup->observation);
	backup->due_ns = partial_file_next_ns(backup->end_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID));
	g_atomic_int_set(&backup->busy, false);
	return NULL;
}

void backup_tick(struct backup *backup, uint64_t drained_ns)
{
	if (g_atomic_int_get(&backup->busy) || drained_ns < backup->due_ns)
		return;
	g_clear_pointer(&backup->thread, g_thread_join);
	backup->end_ns = drained_ns;
	take_copies(backup);
	backup->busy = true;
	backup->thread = g_thread_try_new("cpftrace-backup", update, backup, NULL);
	if (!backup->thread)
		update(backup);
}
