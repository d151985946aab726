#include "cmd/record/unprivileged/file.h"

#include "base/search.h"
#include "cmd/record/metadata.h"
#include "format/dat/packer.h"

#include <string.h>
#include <unistd.h>

/* The file describes a little-endian 64-bit kernel, whatever this one is. */
#define PAGE_BYTES 4096
#define PRINT_ID 5 /* the ID in print_format */
#define MARKER_ADDRESS 0x1000

static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

static const char header_event[] = "# compressed entry header\n"
				   "\ttype_len    :    5 bits\n"
				   "\ttime_delta  :   27 bits\n"
				   "\tarray       :   32 bits\n";

static const char print_format[] =
	"name: print\nID: 5\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:unsigned long ip;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:char buf[];\toffset:16;\tsize:0;\tsigned:1;\n\n"
	"print fmt: \"%ps: %s\", (void *)REC->ip, REC->buf\n";

static const char kallsyms[] = "0000000000001000 t tracing_mark_write\n"
			       "0000000000002000 t tracing_mark_end\n";

static const struct page_layout layout = { .long_bytes = 8, .data_offset = 16 };

struct print_record {
	uint16_t id, flags;
	uint32_t tid;
	uint64_t address;
	char text[LINE_BYTES + sizeof("\n")];
};

static void pack_line(struct packer *packer, const struct inbox_line *line)
{
	struct print_record record = { GUINT16_TO_LE(PRINT_ID), 0, GUINT32_TO_LE(line->stamp.tid),
				       GUINT64_TO_LE(MARKER_ADDRESS) };
	size_t length = g_snprintf(record.text, sizeof(record.text), "%s\n", line->text);

	if (line->dropped)
		packer_lose(packer, line->stamp.time_ns, line->dropped, NULL);
	packer_add(packer, line->stamp.time_ns, &record,
		   offsetof(struct print_record, text) + length + 1, NULL);
}

/* Nothing can fail, since the stream is in memory and every line fits in a page. */
static void spool_lines(struct spool_stream *stream, const GArray *lines)
{
	g_autoptr(packer) packer = packer_new(layout, PAGE_BYTES, stream);

	for (size_t i = 0; i < lines->len; i++)
		pack_line(packer, &g_array_index(lines, struct inbox_line, i));
	packer_flush(packer, NULL);
	spool_sync(stream);
}

/* A reader finds a checkpoint's stamp by its time, so equal times move a nanosecond apart. */
static void order_lines(GArray *lines, struct observation *observation)
{
	g_array_sort(lines, by_first_u64);
	for (size_t i = 0; i < lines->len; i++) {
		struct inbox_line *line = &g_array_index(lines, struct inbox_line, i);

		if (i)
			line->stamp.time_ns = MAX(line->stamp.time_ns, line[-1].stamp.time_ns + 1);
		g_array_append_val(observation->stamps, line->stamp);
	}
}

/* The "TID NAME" table. A name from a snapshot wins, since it may be newer, as after an exec. */
static char *name_table(const struct inbox_contents *contents, const GArray *usages)
{
	GString *table = g_string_new(NULL);
	GHashTableIter iter;
	void *tid, *value;

	for (size_t i = 0; i < usages->len; i++) {
		const struct usage *usage = &g_array_index(usages, struct usage, i);
		struct sender *sender =
			g_hash_table_lookup(contents->senders, GINT_TO_POINTER(usage->tid));

		if (sender && sender->pid == usage->tgid)
			memcpy(sender->comm, usage->comm, COMM_SIZE);
	}
	g_hash_table_iter_init(&iter, contents->senders);
	while (g_hash_table_iter_next(&iter, &tid, &value)) {
		struct sender *sender = value;

		if (*g_strstrip(g_strdelimit(sender->comm, "\r\n", ' ')))
			g_string_append_printf(table, "%d %s\n", GPOINTER_TO_INT(tid),
					       sender->comm);
	}
	return g_string_free(table, FALSE);
}

static void attach_notes(const struct record_plan *plan, const struct inbox_contents *contents,
			 GPtrArray *attachments)
{
	g_autoptr(notes) notes = notes_new();
	GHashTableIter iter;
	void *tid, *sender;

	metadata_note(plan, notes);
	notes->ended_early = contents->ended_early;
	channel_note(contents->channel, notes);

	g_hash_table_iter_init(&iter, contents->senders);
	while (g_hash_table_iter_next(&iter, &tid, &sender)) {
		struct task_note note = { GPOINTER_TO_INT(tid), ((struct sender *)sender)->pid };

		g_array_append_val(notes->tasks, note);
	}
	notes_attach(notes, attachments);
}

static struct dat_writer *describe_machine(void)
{
	struct dat_writer *writer = dat_writer_new(
		(struct dat_machine){ layout.big_endian, layout.long_bytes, PAGE_BYTES },
		header_page, header_event);

	dat_writer_add_format(writer, "ftrace", print_format);
	dat_writer_set_table(writer, DAT_KALLSYMS, kallsyms);
	metadata_describe(writer);
	dat_writer_add_buffer(writer, "", "mono", PAGE_BYTES);
	return writer;
}

/* A trace that is ready to be written. Its pages are far smaller than the lines, so in memory. */
typedef struct {
	struct spool *spool;
	struct dat_writer *writer;
	GPtrArray *attachments;
} described;

static void described_clear(described *trace)
{
	dat_writer_free(trace->writer);
	spool_free(trace->spool);
	g_ptr_array_unref(trace->attachments);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(described, described_clear)

static described describe(const struct record_plan *plan, struct inbox_contents *contents,
			  struct observation *observation)
{
	struct spool *spool = spool_new(SPOOL_IN_MEMORY);
	struct dat_writer *writer = describe_machine();
	GPtrArray *attachments = attachments_new();
	g_autofree char *names = name_table(contents, observation->usages);
	struct spool_stream *stream = spool_add_stream(spool);

	order_lines(contents->lines, observation);
	spool_lines(stream, contents->lines);
	dat_writer_set_table(writer, DAT_CMDLINES, names);
	for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
		dat_writer_add_cpu(writer, cpu, cpu ? spool_add_stream(spool) : stream);
	if (contents->overflowed)
		observation->flags |= OBSERVED_OVERFLOW;
	attach_notes(plan, contents, attachments);
	observation_attach(observation, attachments);
	return (described){ spool, writer, attachments };
}

bool unprivileged_save(const struct output *output, const struct record_plan *plan,
		       struct inbox_contents *contents, struct observation *observation,
		       GError **error)
{
	g_auto(described) trace = describe(plan, contents, observation);

	return output_save(output, output->path, trace.writer, trace.attachments, error);
}

GArray *unprivileged_pieces(const struct record_plan *plan, struct inbox_contents *contents,
			    struct observation *observation)
{
	g_auto(described) trace = describe(plan, contents, observation);

	return dat_writer_pieces(trace.writer, trace.attachments, NULL);
}
