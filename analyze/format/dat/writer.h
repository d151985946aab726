/*
 * Writes a trace.dat of version 7 with zstd, front to back, so the descriptor may be a pipe.
 * Attachments come first and all descriptions before the pages: a file that is cut off stays
 * readable up to the cut.
 */
#pragma once

#include "format/dat/layout.h"
#include "format/dat/spool.h"
#include "trace/attachment.h"

/* Properties of the traced kernel, which need not be the running one. */
struct dat_machine {
	bool big_endian;
	uint8_t long_bytes;
	uint32_t page_bytes;
};

/* The two texts are those of events/header_page and events/header_event. All input is copied. */
struct dat_writer *dat_writer_new(struct dat_machine machine, const char *header_page,
				  const char *header_event);
void dat_writer_free(struct dat_writer *writer);
DEFINE_AUTOPTR(dat_writer, dat_writer_free)

/* An event's format file. The markers' is that of `print` in the system "ftrace". */
void dat_writer_add_format(struct dat_writer *writer, const char *system, const char *text);

/* Sets DAT_KALLSYMS, DAT_PRINTK or DAT_CMDLINES, which are otherwise empty. */
void dat_writer_set_table(struct dat_writer *writer, enum dat_id id, const char *text);

/* A text option, such as DAT_UNAME, DAT_VERSION, DAT_TRACECLOCK or DAT_CPUSTAT. */
void dat_writer_add_text(struct dat_writer *writer, enum dat_id id, const char *text);

/* Starts a buffer. The first is the top-level one, whose name is "". */
void dat_writer_add_buffer(struct dat_writer *writer, const char *name, const char *clock,
			   uint32_t page_bytes);

/* Adds a CPU to the latest buffer, in ascending order. The stream is borrowed; it may be empty. */
void dat_writer_add_cpu(struct dat_writer *writer, uint32_t cpu, struct spool_stream *stream);

/* Empties the streams. `attachments` may be NULL. */
bool dat_writer_save(struct dat_writer *writer, const GPtrArray *attachments, int fd,
		     GError **error);

/* A stretch of a trace.dat: zeros, then bytes, then the chunks of a stream, if it has any. */
struct dat_piece {
	uint32_t zeros;
	GBytes *bytes;
	uint64_t last_chunk; /* as in struct spool_extent */
};

/*
 * The file with the pages of the streams' last spool_sync(). Those in a scratch file stay there,
 * and those in memory are copied. The array owns its struct dat_piece.
 */
GArray *dat_writer_pieces(struct dat_writer *writer, const GPtrArray *attachments, GError **error);

/* Makes the save of a larger file fail with EFBIG, before it writes or empties a stream. */
void dat_writer_limit(struct dat_writer *writer, uint64_t bytes);
