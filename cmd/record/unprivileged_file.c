#include "cmd/record/unprivileged_file.h"

#include "base/search.h"
#include "read/page.h"
#include "write/writer.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The file describes a little-endian 64-bit kernel, whatever this one is. */
#define PAGE_BYTES 4096
#define PRINT_ID 5
#define MARKER_ADDRESS 0x1000

static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

static const char header_event[] = "# compressed entry header\n"
				   "\ttype_len    :    5 bits\n"
				   "\ttime_delta  :   27 bits\n"
				   "\tarray       :   32 bits\n";

static const char print_format[] = "name: print\nID: " G_STRINGIFY(
	PRINT_ID) "\nformat:\n"
		  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		  "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		  "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		  "\tfield:unsigned long ip;\toffset:8;\tsize:8;\tsigned:0;\n"
		  "\tfield:char buf[];\toffset:16;\tsize:0;\tsigned:1;\n\n"
		  "print fmt: \"%ps: %s\", (void *)REC->ip, REC->buf\n";

static const char kallsyms[] = "0000000000001000 t tracing_mark_write\n"
			       "0000000000002000 t tracing_mark_end\n";

/* An entry in its long form, whose second word is its length. */
struct print_entry {
	uint32_t type_and_delta, bytes;
	uint16_t id, flags;
	uint32_t tid;
	uint64_t address;
};

struct print_page {
	uint64_t time_ns, commit;
	char data[PAGE_BYTES - 2 * sizeof(uint64_t)];
};

/* Fills a page from the first of the lines. Returns how many it took, at least one. */
static size_t fill_page(struct print_page *page, const struct line *lines, size_t count)
{
	uint64_t dropped = GUINT64_TO_LE(lines[0].dropped);
	size_t used = 0, taken = 0;

	*page = (struct print_page){ GUINT64_TO_LE(lines[0].stamp.time_ns) };
	for (; taken < count; taken++) {
		const struct line *line = &lines[taken];
		uint64_t delta_ns = taken ? line->stamp.time_ns - line[-1].stamp.time_ns : 0;
		size_t length = strlen(line->text);
		size_t bytes =
			(sizeof(struct print_entry) + length + sizeof("\n") + 3) & ~(size_t)3;
		struct print_entry entry = {
			.type_and_delta = GUINT32_TO_LE(delta_ns << 5 | ENTRY_LONG),
			.bytes = GUINT32_TO_LE(bytes - sizeof(uint32_t)),
			.id = GUINT16_TO_LE(PRINT_ID),
			.tid = GUINT32_TO_LE(line->stamp.tid),
			.address = GUINT64_TO_LE(MARKER_ADDRESS),
		};

		if (used + bytes + sizeof(dropped) > sizeof(page->data) ||
		    delta_ns >> ENTRY_DELTA_BITS || (taken && line->dropped))
			break;
		memcpy(page->data + used, &entry, sizeof(entry));
		*(char *)mempcpy(page->data + used + sizeof(entry), line->text, length) = '\n';
		used += bytes;
	}
	memcpy(page->data + used, &dropped, sizeof(dropped));
	page->commit = GUINT64_TO_LE(used | (dropped ? PAGE_LOST | PAGE_LOST_COUNTED : 0));
	return taken;
}

static bool spool_lines(struct spool_stream *stream, const GArray *lines, GError **error)
{
	struct print_page page;

	for (size_t done = 0; done < lines->len;) {
		done += fill_page(&page, &g_array_index(lines, struct line, done),
				  lines->len - done);
		if (!spool_append(stream, &page, sizeof(page), error))
			return false;
	}
	return true;
}

/* A reader finds a checkpoint's stamp by its time, so equal times move a nanosecond apart. */
static void order_lines(GArray *lines, struct observation *observation)
{
	g_array_sort(lines, by_first_u64);
	for (size_t i = 0; i < lines->len; i++) {
		struct line *line = &g_array_index(lines, struct line, i);

		if (i)
			line->stamp.time_ns = MAX(line->stamp.time_ns, line[-1].stamp.time_ns + 1);
		g_array_append_val(observation->stamps, line->stamp);
	}
}

/* "TID NAME" lines. Snapshots know of later names, as after an exec. */
static char *name_table(const struct journal *journal, const GArray *usages)
{
	GString *table = g_string_new(NULL);
	GHashTableIter iter;
	void *tid, *value;

	for (size_t i = 0; i < usages->len; i++) {
		const struct usage *usage = &g_array_index(usages, struct usage, i);
		struct sender *sender =
			g_hash_table_lookup(journal->senders, GINT_TO_POINTER(usage->tid));

		if (sender && sender->pid == usage->tgid)
			memcpy(sender->comm, usage->comm, COMM_SIZE);
	}
	g_hash_table_iter_init(&iter, journal->senders);
	while (g_hash_table_iter_next(&iter, &tid, &value)) {
		struct sender *sender = value;

		if (*g_strstrip(g_strdelimit(sender->comm, "\r\n", ' ')))
			g_string_append_printf(table, "%d %s\n", GPOINTER_TO_INT(tid),
					       sender->comm);
	}
	return g_string_free(table, FALSE);
}

static void attach_notes(const struct plan *plan, const struct journal *journal,
			 GPtrArray *attachments)
{
	g_autoptr(notes) notes = notes_new();
	GHashTableIter iter;
	void *tid, *sender;

	notes->command = g_strjoinv(" ", plan->command);
	notes->from = g_strdup(plan->query->from);
	notes->to = g_strdup(plan->query->to);
	notes->span = g_strdup(plan->query->span);
	g_hash_table_iter_init(&iter, journal->senders);
	while (g_hash_table_iter_next(&iter, &tid, &sender)) {
		struct task_note note = { GPOINTER_TO_INT(tid), ((struct sender *)sender)->pid };

		g_array_append_val(notes->tasks, note);
	}
	notes_attach(notes, attachments);
}

static struct dat_writer *describe_machine(void)
{
	struct dat_writer *writer =
		dat_writer_new((struct dat_machine){ .long_bytes = 8, .page_bytes = PAGE_BYTES },
			       header_page, header_event);
	struct utsname system;

	uname(&system);

	g_autofree char *name = g_strjoin(" ", system.sysname, system.nodename, system.release,
					  system.machine, NULL);

	dat_writer_add_format(writer, "ftrace", print_format);
	dat_writer_set_table(writer, DAT_KALLSYMS, kallsyms);
	dat_writer_add_text(writer, DAT_UNAME, name);
	dat_writer_add_buffer(writer, "", "mono", PAGE_BYTES);
	return writer;
}

struct contents {
	struct dat_writer *writer;
	const GPtrArray *attachments;
};

static bool write_contents(void *context, int fd, GError **error)
{
	const struct contents *contents = context;

	return dat_writer_save(contents->writer, contents->attachments, fd, error);
}

bool unprivileged_save(const struct output *output, const struct plan *plan,
		       struct journal *journal, struct observation *observation, GError **error)
{
	int scratch_fd = output_scratch(output->folder_fd, error);

	if (scratch_fd < 0)
		return false;

	g_autoptr(spool) spool = spool_new(scratch_fd);
	g_autoptr(dat_writer) writer = describe_machine();
	g_autoptr(GPtrArray) attachments = attachments_new();
	g_autofree char *names = name_table(journal, observation->usages);
	struct spool_stream *stream = spool_add_stream(spool);

	order_lines(journal->lines, observation);
	if (!spool_lines(stream, journal->lines, error))
		return false;
	dat_writer_set_table(writer, DAT_CMDLINES, names);
	for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
		dat_writer_add_cpu(writer, cpu, cpu ? spool_add_stream(spool) : stream);
	if (journal->overflowed)
		observation->flags |= OBSERVED_OVERFLOW;
	attach_notes(plan, journal, attachments);
	observation_attach(observation, attachments);
	return output_save(output, output->path, write_contents,
			   &(struct contents){ writer, attachments }, error);
}
