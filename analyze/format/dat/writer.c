#include "format/dat/writer.h"

#include "base/bytes.h"

#include <errno.h>
#include <string.h>
#include <zstd.h>

struct cpu_data {
	uint32_t cpu;
	struct spool_stream *stream;
	uint64_t offset, bytes;
};

struct buffer {
	char *name, *clock;
	uint32_t page_bytes;
	GArray *cpus;
	uint64_t offset, end; /* of its section */
};

struct system {
	char *name;
	GPtrArray *formats;
};

struct dat_writer {
	struct dat_machine machine;
	char *header_page, *header_event;
	char *tables[DAT_CMDLINES + 1];
	GPtrArray *systems, *buffers;
	GByteArray *options; /* the caller's options, in their stored form */
	uint64_t most_bytes; /* 0 for no limit */
};

/* The bytes that a stream takes in the file. */
typedef uint64_t stream_size(struct spool_stream *stream);

/* Bytes in the file's order. */
struct out {
	GByteArray *bytes;
	bool big_endian;
};

static struct out out_new(const struct dat_writer *writer)
{
	return (struct out){ g_byte_array_new(), writer->machine.big_endian };
}

static void out_clear(struct out *out)
{
	g_byte_array_unref(out->bytes);
}

typedef struct out out;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(out, out_clear)

static void put_bytes(struct out *out, const void *data, size_t bytes)
{
	g_byte_array_append(out->bytes, data, bytes);
}

static void set_number(struct out *out, size_t offset, size_t bytes, uint64_t value)
{
	store_number(out->bytes->data + offset, bytes, out->big_endian, value);
}

static void put_number(struct out *out, size_t bytes, uint64_t value)
{
	g_byte_array_set_size(out->bytes, out->bytes->len + bytes);
	set_number(out, out->bytes->len - bytes, bytes, value);
}

static void put_string(struct out *out, const char *text)
{
	put_bytes(out, text, strlen(text) + 1);
}

static void put_sized(struct out *out, size_t size_bytes, const char *text)
{
	put_number(out, size_bytes, strlen(text));
	put_bytes(out, text, strlen(text));
}

static void put_option(struct out *out, enum dat_id id, const void *data, size_t bytes)
{
	put_number(out, 2, id);
	put_number(out, 4, bytes);
	put_bytes(out, data, bytes);
}

static void put_number_option(struct out *out, enum dat_id id, size_t bytes, uint64_t value)
{
	put_number(out, 2, id);
	put_number(out, 4, bytes);
	put_number(out, bytes, value);
}

static void free_system(void *pointer)
{
	struct system *system = pointer;

	g_free(system->name);
	g_ptr_array_unref(system->formats);
	g_free(system);
}

static void free_buffer(void *pointer)
{
	struct buffer *buffer = pointer;

	g_free(buffer->name);
	g_free(buffer->clock);
	g_array_unref(buffer->cpus);
	g_free(buffer);
}

static struct system *system_named(struct dat_writer *writer, const char *name)
{
	for (size_t i = 0; i < writer->systems->len; i++) {
		struct system *system = g_ptr_array_index(writer->systems, i);

		if (!strcmp(system->name, name))
			return system;
	}

	struct system *system = g_new(struct system, 1);

	*system = (struct system){ g_strdup(name), g_ptr_array_new_with_free_func(g_free) };
	g_ptr_array_add(writer->systems, system);
	return system;
}

struct dat_writer *dat_writer_new(struct dat_machine machine, const char *header_page,
				  const char *header_event)
{
	struct dat_writer *writer = g_new0(struct dat_writer, 1);

	writer->machine = machine;
	writer->header_page = g_strdup(header_page);
	writer->header_event = g_strdup(header_event);
	writer->systems = g_ptr_array_new_with_free_func(free_system);
	writer->buffers = g_ptr_array_new_with_free_func(free_buffer);
	writer->options = g_byte_array_new();
	system_named(writer, "ftrace"); /* always the first: it has a section of its own */
	return writer;
}

void dat_writer_free(struct dat_writer *writer)
{
	if (!writer)
		return;
	g_free(writer->header_page);
	g_free(writer->header_event);
	for (size_t i = 0; i < G_N_ELEMENTS(writer->tables); i++)
		g_free(writer->tables[i]);
	g_ptr_array_unref(writer->systems);
	g_ptr_array_unref(writer->buffers);
	g_byte_array_unref(writer->options);
	g_free(writer);
}

void dat_writer_add_format(struct dat_writer *writer, const char *system, const char *text)
{
	g_ptr_array_add(system_named(writer, system)->formats, g_strdup(text));
}

void dat_writer_set_table(struct dat_writer *writer, enum dat_id id, const char *text)
{
	g_free(writer->tables[id]);
	writer->tables[id] = g_strdup(text);
}

void dat_writer_add_text(struct dat_writer *writer, enum dat_id id, const char *text)
{
	put_option(&(struct out){ writer->options, writer->machine.big_endian }, id, text,
		   strlen(text) + 1);
}

void dat_writer_add_buffer(struct dat_writer *writer, const char *name, const char *clock,
			   uint32_t page_bytes)
{
	struct buffer *buffer = g_new(struct buffer, 1);

	*buffer = (struct buffer){ g_strdup(name), g_strdup(clock), page_bytes,
				   g_array_new(FALSE, FALSE, sizeof(struct cpu_data)) };
	g_ptr_array_add(writer->buffers, buffer);
}

void dat_writer_add_cpu(struct dat_writer *writer, uint32_t cpu, struct spool_stream *stream)
{
	struct buffer *buffer = g_ptr_array_index(writer->buffers, writer->buffers->len - 1);
	struct cpu_data data = { cpu, stream };

	g_array_append_val(buffer->cpus, data);
}

/* Every section is described by string 0, the only one. */
static void put_section_header(struct out *file, enum dat_id id, uint16_t flags, uint64_t bytes)
{
	put_number(file, 2, id);
	put_number(file, 2, flags);
	put_number(file, 4, 0);
	put_number(file, 8, bytes);
}

/* Empties the body, for the next section. */
static void put_section(struct out *file, enum dat_id id, struct out *body)
{
	size_t room = ZSTD_compressBound(body->bytes->len);
	g_autofree void *packed = g_malloc(room);
	size_t bytes = ZSTD_compress(packed, room, body->bytes->data, body->bytes->len,
				     ZSTD_CLEVEL_DEFAULT);

	if (ZSTD_isError(bytes))
		g_error("out of memory for compression");
	put_section_header(file, id, DAT_SECTION_COMPRESSED, 8 + bytes);
	put_number(file, 4, bytes);
	put_number(file, 4, body->bytes->len);
	put_bytes(file, packed, bytes);
	g_byte_array_set_size(body->bytes, 0);
}

static bool put_attachments(const struct dat_writer *writer, struct out *file,
			    const GPtrArray *attachments, GError **error)
{
	g_auto(out) body = out_new(writer);

	for (size_t i = 0; attachments && i < attachments->len; i++) {
		const struct attachment *attachment = g_ptr_array_index(attachments, i);
		size_t bytes;
		const void *data = g_bytes_get_data(attachment->data, &bytes);

		if (bytes > INT32_MAX - file->bytes->len)
			return fail(error, "the attachment '%s' is past the limit of 2 GiB",
				    attachment->name);
		put_string(&body, attachment->name);
		put_number(&body, 4, attachment->version);
		put_bytes(&body, data, bytes);
		put_section(file, DAT_ATTACHMENT, &body);
	}
	return true;
}

static void put_formats(struct out *body, const struct system *system)
{
	put_number(body, 4, system->formats->len);
	for (size_t i = 0; i < system->formats->len; i++)
		put_sized(body, 8, g_ptr_array_index(system->formats, i));
}

static void put_description(const struct dat_writer *writer, enum dat_id id, struct out *body)
{
	if (id == DAT_HEADER_INFO) {
		put_string(body, "header_page");
		put_sized(body, 8, writer->header_page);
		put_string(body, "header_event");
		put_sized(body, 8, writer->header_event);
	} else if (id == DAT_FTRACE_EVENTS) {
		put_formats(body, g_ptr_array_index(writer->systems, 0));
	} else if (id == DAT_EVENT_FORMATS) {
		put_number(body, 4, writer->systems->len - 1);
		for (size_t i = 1; i < writer->systems->len; i++) {
			const struct system *system = g_ptr_array_index(writer->systems, i);

			put_string(body, system->name);
			put_formats(body, system);
		}
	} else {
		put_sized(body, id == DAT_CMDLINES ? 8 : 4, writer->tables[id] ?: "");
	}
}

/* Writes the metadata sections, and adds to `options` an option that points at each. */
static void put_descriptions(const struct dat_writer *writer, struct out *file, struct out *options)
{
	g_auto(out) body = out_new(writer);

	put_string(&body, "cpftrace");
	put_section(file, DAT_STRINGS, &body);
	for (enum dat_id id = DAT_HEADER_INFO; id <= DAT_CMDLINES; id++) {
		put_number_option(options, id, 8, file->bytes->len);
		put_description(writer, id, &body);
		put_section(file, id, &body);
	}
}

/* Each CPU starts on a page, which libtracecmd needs even of compressed data. */
static void place_buffers(struct dat_writer *writer, stream_size *size_of, uint64_t offset)
{
	for (size_t i = 0; i < writer->buffers->len; i++) {
		struct buffer *buffer = g_ptr_array_index(writer->buffers, i);

		buffer->offset = offset;
		offset += DAT_SECTION_HEADER_BYTES;
		for (size_t j = 0; j < buffer->cpus->len; j++) {
			struct cpu_data *data = &g_array_index(buffer->cpus, struct cpu_data, j);

			data->bytes = size_of(data->stream);
			if (data->bytes)
				offset += (buffer->page_bytes - offset % buffer->page_bytes) %
					  buffer->page_bytes;
			data->offset = offset;
			offset += data->bytes;
		}
		buffer->end = offset;
	}
}

static void put_buffer_options(const struct dat_writer *writer, struct out *options)
{
	uint32_t cpu_count = 0;
	g_auto(out) buffers = out_new(writer);

	for (size_t i = 0; i < writer->buffers->len; i++) {
		const struct buffer *buffer = g_ptr_array_index(writer->buffers, i);
		g_auto(out) body = out_new(writer);

		put_number(&body, 8, buffer->offset);
		put_string(&body, buffer->name);
		put_string(&body, buffer->clock);
		put_number(&body, 4, buffer->page_bytes);
		put_number(&body, 4, buffer->cpus->len);
		for (size_t j = 0; j < buffer->cpus->len; j++) {
			struct cpu_data *data = &g_array_index(buffer->cpus, struct cpu_data, j);

			put_number(&body, 4, data->cpu);
			put_number(&body, 8, data->offset);
			put_number(&body, 8, data->bytes);
			cpu_count = MAX(cpu_count, data->cpu + 1);
		}
		put_option(&buffers, DAT_BUFFER, body.bytes->data, body.bytes->len);
	}
	put_number_option(options, DAT_CPUCOUNT, 4, cpu_count);
	put_bytes(options, buffers.bytes->data, buffers.bytes->len);
	put_number_option(options, DAT_DONE, 8, 0);
}

/* The buffers' offsets depend on the size of the options that hold them: a first pass finds it. */
static void put_options(struct dat_writer *writer, stream_size *size_of, struct out *file,
			struct out *options)
{
	put_bytes(options, writer->options->data, writer->options->len);

	size_t fixed_bytes = options->bytes->len;

	put_buffer_options(writer, options);
	put_section_header(file, DAT_DONE, 0, options->bytes->len);
	place_buffers(writer, size_of, (uint64_t)file->bytes->len + options->bytes->len);
	g_byte_array_set_size(options->bytes, fixed_bytes);
	put_buffer_options(writer, options);
	put_bytes(file, options->bytes->data, options->bytes->len);
}

static bool write_buffer(const struct dat_writer *writer, const struct buffer *buffer, int fd,
			 GError **error)
{
	g_auto(out) header = out_new(writer);
	g_autofree void *padding = g_malloc0(buffer->page_bytes);
	uint64_t offset = buffer->offset + DAT_SECTION_HEADER_BYTES;

	put_section_header(&header, DAT_BUFFER, DAT_SECTION_COMPRESSED, buffer->end - offset);
	if (!write_all(fd, header.bytes->data, header.bytes->len, error))
		return false;
	for (size_t i = 0; i < buffer->cpus->len; i++) {
		const struct cpu_data *data = &g_array_index(buffer->cpus, struct cpu_data, i);

		if (!write_all(fd, padding, data->offset - offset, error) ||
		    !spool_move(data->stream, fd, writer->machine.big_endian, error))
			return false;
		offset = data->offset + data->bytes;
	}
	return true;
}

static bool within_size_limit(const struct dat_writer *writer, uint64_t header_bytes)
{
	const GPtrArray *buffers = writer->buffers;
	const struct buffer *last = buffers->len ? buffers->pdata[buffers->len - 1] : NULL;

	errno = EFBIG;
	return !writer->most_bytes || (last ? last->end : header_bytes) <= writer->most_bytes;
}

void dat_writer_limit(struct dat_writer *writer, uint64_t bytes)
{
	writer->most_bytes = bytes;
}

/* Everything before the first buffer. */
static bool put_head(struct dat_writer *writer, stream_size *size_of, const GPtrArray *attachments,
		     struct out *file, GError **error)
{
	g_auto(out) options = out_new(writer);

	put_bytes(file, DAT_MAGIC, DAT_MAGIC_BYTES);
	put_string(file, "7");
	put_number(file, 1, writer->machine.big_endian);
	put_number(file, 1, writer->machine.long_bytes);
	put_number(file, 4, writer->machine.page_bytes);
	put_string(file, "zstd");
	put_string(file, ZSTD_versionString());

	size_t options_pointer = file->bytes->len;

	put_number(file, 8, 0);
	if (!put_attachments(writer, file, attachments, error))
		return false;
	put_descriptions(writer, file, &options);
	set_number(file, options_pointer, 8, file->bytes->len);
	put_options(writer, size_of, file, &options);
	return true;
}

bool dat_writer_save(struct dat_writer *writer, const GPtrArray *attachments, int fd,
		     GError **error)
{
	g_auto(out) file = out_new(writer);

	if (!put_head(writer, spool_finish, attachments, &file, error))
		return false;
	if (!within_size_limit(writer, file.bytes->len))
		return fail_errno(error, "cannot write");
	if (!write_all(fd, file.bytes->data, file.bytes->len, error))
		return false;
	for (size_t i = 0; i < writer->buffers->len; i++)
		if (!write_buffer(writer, g_ptr_array_index(writer->buffers, i), fd, error))
			return false;
	return true;
}

static void clear_piece(void *piece)
{
	g_bytes_unref(((struct dat_piece *)piece)->bytes);
}

static GArray *dat_pieces_new(void)
{
	GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct dat_piece));

	g_array_set_clear_func(pieces, clear_piece);
	return pieces;
}

/* Empties `bytes`, for the next piece. */
static void add_piece(GArray *pieces, uint32_t zeros, struct out *bytes, uint64_t last_chunk)
{
	struct dat_piece piece = { zeros, g_bytes_new(bytes->bytes->data, bytes->bytes->len),
				   last_chunk };

	g_array_append_val(pieces, piece);
	g_byte_array_set_size(bytes->bytes, 0);
}

static void add_buffer_pieces(const struct dat_writer *writer, const struct buffer *buffer,
			      GArray *pieces)
{
	g_auto(out) bytes = out_new(writer);
	uint64_t offset = buffer->offset + DAT_SECTION_HEADER_BYTES;

	put_section_header(&bytes, DAT_BUFFER, DAT_SECTION_COMPRESSED, buffer->end - offset);
	add_piece(pieces, 0, &bytes, 0);
	for (size_t i = 0; i < buffer->cpus->len; i++) {
		const struct cpu_data *data = &g_array_index(buffer->cpus, struct cpu_data, i);
		struct spool_extent extent = spool_synced(data->stream);

		if (!extent.chunks)
			continue;
		put_number(&bytes, 4, extent.chunks);
		for (uint32_t k = 0; !extent.last_chunk && k < extent.chunks; k++) {
			struct spool_chunk chunk = spool_held_chunk(data->stream, k);

			put_number(&bytes, 4, chunk.packed_bytes);
			put_number(&bytes, 4, chunk.plain_bytes);
			put_bytes(&bytes, chunk.packed, chunk.packed_bytes);
		}
		add_piece(pieces, data->offset - offset, &bytes, extent.last_chunk);
		offset = data->offset + data->bytes;
	}
}

static uint64_t synced_bytes(struct spool_stream *stream)
{
	return spool_synced(stream).bytes;
}

GArray *dat_writer_pieces(struct dat_writer *writer, const GPtrArray *attachments, GError **error)
{
	g_autoptr(GArray) pieces = dat_pieces_new();
	g_auto(out) head = out_new(writer);

	if (!put_head(writer, synced_bytes, attachments, &head, error))
		return NULL;
	add_piece(pieces, 0, &head, 0);
	for (size_t i = 0; i < writer->buffers->len; i++)
		add_buffer_pieces(writer, g_ptr_array_index(writer->buffers, i), pieces);
	return g_steal_pointer(&pieces);
}
