#include "format/dat/prescan.h"

#include "base/bounds.h"
#include "format/ftrace/decoder.h"
#include "trace/objects.h"

#define EVENT_IDS (UINT16_MAX + 1)

G_STATIC_ASSERT(LIMIT_BUFFERS <= UINT8_MAX + 1);

/* Ends early if all that it is for is the `wrapped` sources, and each has flagged a loss. */
static void take_pass(struct prescan *prescan, const struct datfile *file, size_t wrapped)
{
	size_t buffers = file->buffers->len;
	g_autofree uint64_t *counts = g_new0(uint64_t, EVENT_IDS * buffers);
	g_autoptr(merge) merge = chunks_merge(file);

	if (prescan->may_repeat)
		prescan->owners = g_new0(uint8_t, EVENT_IDS);
	for (const struct merged_record *record;
	     (wrapped || prescan->owners) && (record = merge_next(merge));) {
		if (record->flagged && prescan_source(prescan, record->source)->wrapped) {
			prescan_source(prescan, record->source)->wrapped = false;
			wrapped--;
		}
		if (!record->data || !prescan->owners)
			continue;

		uint16_t id = record_id(record->data, file->layout.big_endian);
		uint64_t *by_buffer = counts + id * buffers;

		if (++by_buffer[record->buffer] > by_buffer[prescan->owners[id]])
			prescan->owners[id] = record->buffer;
	}
}

struct prescan *prescan_of_metadata(const struct datfile *file)
{
	struct prescan *prescan = g_new0(struct prescan, 1);

	prescan->sources = g_array_new(FALSE, FALSE, sizeof(struct prescan_source));
	for (size_t i = 0; i < file->buffers->len; i++) {
		const struct dat_buffer *buffer = datfile_buffer(file, i);

		for (size_t k = 0; k < buffer->cpus->len; k++) {
			const struct dat_cpu *cpu = buffer_cpu(buffer, k);
			struct prescan_source stream = { cpu, i };

			g_array_append_val(prescan->sources, stream);
		}
	}

	/* A recorder that writes this attachment enables no event in two instances. */
	prescan->may_repeat =
		file->buffers->len > 1 && !attachments_find(file->attachments, OBJECTS_ATTACHMENT);
	return prescan;
}

struct prescan *prescan_new(const struct datfile *file)
{
	struct prescan *prescan = prescan_of_metadata(file);
	size_t overran = 0;

	for (size_t i = 0; i < prescan->sources->len; i++) {
		struct prescan_source *source = prescan_source(prescan, i);

		overran += source->wrapped = source->cpu->overrun > 0;
	}
	if (overran || prescan->may_repeat)
		take_pass(prescan, file, overran);
	return prescan;
}

void prescan_free(struct prescan *prescan)
{
	if (!prescan)
		return;
	g_free(prescan->owners);
	g_array_unref(prescan->sources);
	g_free(prescan);
}
