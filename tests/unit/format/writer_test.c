/* Records through the packer, the spool and the writer, as both readers then find them. */
#include "format/dat/chunks.h"
#include "format/dat/packer.h"
#include "format/dat/writer.h"
#include "tests/support/captures.h"
#include "tests/support/peer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define CPUS 3 /* the second stays empty */
#define LONGEST_RECORD 300
#define LOSS_EVERY 1000
#define SILENCE_EVERY 777

struct file {
	struct page_layout layout;
	struct spool *spool;
	struct dat_writer *writer;
	struct packer *packers[CPUS];
};

static struct file file_start(bool big_endian, uint8_t long_bytes)
{
	struct file file = { { big_endian, long_bytes, 8 + long_bytes },
			     spool_new(memfd_create("spool", MFD_CLOEXEC)) };
	g_autofree char *header_page = g_strdup_printf(
		"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		"\tfield: local_t commit;\toffset:8;\tsize:%d;\tsigned:1;\n"
		"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		"\tfield: char data;\toffset:%d;\tsize:%d;\tsigned:1;\n",
		long_bytes, file.layout.data_offset, PAGE_BYTES - file.layout.data_offset);

	file.writer = dat_writer_new((struct dat_machine){ big_endian, long_bytes, PAGE_BYTES },
				     header_page, "\n");
	dat_writer_add_buffer(file.writer, "", "mono", PAGE_BYTES);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		struct spool_stream *stream = spool_add_stream(file.spool);

		file.packers[cpu] = packer_new(file.layout, PAGE_BYTES, stream);
		dat_writer_add_cpu(file.writer, cpu, stream);
	}
	return file;
}

/* Frees the file's parts, and gives its path. */
static char *file_save(struct file *file, const GPtrArray *attachments)
{
	char *path = g_build_filename(scratch_folder(), "written.dat", NULL);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	for (int cpu = 0; cpu < CPUS; cpu++) {
		assert_true(packer_flush(file->packers[cpu], NULL));
		packer_free(file->packers[cpu]);
	}
	assert_true(dat_writer_save(file->writer, attachments, fd, NULL));
	close(fd);
	dat_writer_free(file->writer);
	spool_free(file->spool);
	return path;
}

static struct datfile *file_open(const char *path)
{
	g_autoptr(GBytes) bytes = capture_map(path, NULL);
	struct datfile *file = datfile_open(bytes, NULL);

	assert_non_null(file);
	assert_null(file->damage);
	return file;
}

/* Sizes on both sides of a short entry's limit, and silences that an entry's time cannot span. */
static struct merged_record nth_record(uint32_t n, uint8_t *data)
{
	struct merged_record record = {
		.time_ns = NS_PER_S * (1 + n / SILENCE_EVERY) + n,
		.data = data,
		.size = 4 + n % (LONGEST_RECORD / 4) * 4,
		.cpu = n % 2 * 2,
		.lost = n % LOSS_EVERY == LOSS_EVERY - 1,
	};

	record.lost_count = record.lost ? n : 0;
	memset(data, n % 251, record.size);
	return record;
}

static void check_round_trip(bool big_endian, uint8_t long_bytes)
{
	const uint32_t count = 20000; /* more than a chunk on each CPU */
	struct file written = file_start(big_endian, long_bytes);
	uint8_t data[LONGEST_RECORD];

	for (uint32_t n = 0; n < count; n++) {
		struct merged_record it = nth_record(n, data);

		if (it.lost)
			assert_true(packer_lose(written.packers[it.cpu], it.time_ns, it.lost_count,
						NULL));
		assert_true(packer_add(written.packers[it.cpu], it.time_ns, data, it.size, NULL));
	}

	g_autofree char *path = file_save(&written, NULL);
	g_autoptr(datfile) file = file_open(path);
	g_autoptr(merge) merge = chunks_merge(file);

	for (uint32_t n = 0; n < count; n++) {
		struct merged_record wanted = nth_record(n, data);
		const struct merged_record *found = merge_next(merge);

		assert_non_null(found);
		assert_int_equal(found->time_ns, wanted.time_ns);
		assert_int_equal(found->cpu, wanted.cpu);
		assert_int_equal(found->size, wanted.size);
		assert_memory_equal(found->data, data, wanted.size);
		assert_int_equal(found->lost, wanted.lost);
		assert_int_equal(found->lost_count, wanted.lost_count);
	}
	assert_null(merge_next(merge));
	assert_int_equal(assert_same_as_libtracecmd(path), count);
}

static void records_and_losses_read_back_on_any_machine(G_GNUC_UNUSED void **state)
{
	check_round_trip(false, 8);
	check_round_trip(true, 8);
	check_round_trip(false, 4);
	check_round_trip(true, 4);
}

static void a_loss_that_no_record_follows_is_kept(G_GNUC_UNUSED void **state)
{
	struct file written = file_start(false, 8);

	assert_true(packer_add(written.packers[0], 1000, "data", 4, NULL));
	assert_true(packer_lose(written.packers[0], 2000, 5, NULL));
	assert_true(packer_lose(written.packers[0], 3000, 2, NULL));

	g_autofree char *path = file_save(&written, NULL);
	g_autoptr(datfile) file = file_open(path);
	g_autoptr(merge) merge = chunks_merge(file);

	assert_false(merge_next(merge)->lost);

	const struct merged_record *gap = merge_next(merge);

	assert_null(gap->data);
	assert_int_equal(gap->lost_count, 7);
	assert_int_equal(gap->since_ns, 1000);
}

static void a_record_must_fit_a_page(G_GNUC_UNUSED void **state)
{
	static const uint8_t data[PAGE_BYTES];
	const uint32_t most = PAGE_BYTES - 16 - 8; /* less the page's header and the entry's */
	struct file written = file_start(false, 8);
	g_autoptr(GError) error = NULL;

	assert_true(packer_add(written.packers[0], 1000, data, most, NULL));
	assert_false(packer_add(written.packers[0], 2000, data, most + 1, &error));
	assert_contains(error->message, "does not fit");

	g_autofree char *path = file_save(&written, NULL);

	assert_int_equal(assert_same_as_libtracecmd(path), 1);
}

static void descriptions_and_attachments_read_back(G_GNUC_UNUSED void **state)
{
	struct file written = file_start(true, 4);
	g_autoptr(GPtrArray) attachments = attachments_new();
	g_autoptr(GBytes) data = g_bytes_new_static("a\0b", 3);

	attachments_add(attachments, "later", 7, data);
	dat_writer_add_format(written.writer, "sched", "name: one\nID: 9\n");
	dat_writer_set_table(written.writer, DAT_CMDLINES, "7 app\n");
	dat_writer_add_text(written.writer, DAT_UNAME, "Linux box 6.1 ppc");

	g_autofree char *path = file_save(&written, attachments);
	g_autoptr(datfile) file = file_open(path);
	const struct attachment *found = attachments_find(file->attachments, "later");

	assert_int_equal(found->version, 7);
	assert_true(g_bytes_equal(found->data, data));
	assert_string_equal(g_array_index(file->formats, struct dat_format, 0).system, "sched");
	assert_true(slice_is(file->cmdlines, "7 app\n"));
	assert_string_equal(file->uname, "Linux box 6.1 ppc");
	assert_string_equal(datfile_buffer(file, 0)->clock, "mono");
	assert_int_equal(file->cpu_count, CPUS);
}

static void pages_are_kept_when_the_disk_is_full(G_GNUC_UNUSED void **state)
{
	g_autoptr(spool) spool = spool_new(open("/dev/full", O_RDWR | O_CLOEXEC));
	struct spool_stream *stream = spool_add_stream(spool);
	g_autofree void *pages = g_malloc0(SPOOL_CHUNK_BYTES);
	g_autoptr(GError) error = NULL;
	int fd = memfd_create("moved", MFD_CLOEXEC);
	uint32_t head[3]; /* the number of chunks, and the first one's two sizes */

	assert_false(spool_append(stream, pages, SPOOL_CHUNK_BYTES, &error));
	assert_int_equal(error->code, ENOSPC);

	uint64_t bytes = spool_finish(stream);

	assert_true(spool_move(stream, fd, G_BYTE_ORDER == G_BIG_ENDIAN, NULL));
	assert_int_equal(lseek(fd, 0, SEEK_CUR), bytes);
	assert_int_equal(pread(fd, head, sizeof(head), 0), sizeof(head));
	assert_int_equal(head[0], 1);
	assert_int_equal(head[2], SPOOL_CHUNK_BYTES);
	close(fd);
}

static void the_pieces_of_a_spool_in_memory_are_the_saved_file(G_GNUC_UNUSED void **state)
{
	g_autoptr(spool) spool = spool_new(SPOOL_IN_MEMORY);
	g_autoptr(dat_writer) writer =
		dat_writer_new((struct dat_machine){ true, 8, PAGE_BYTES }, "", "");
	g_autoptr(GString) joined = g_string_new(NULL);
	g_autofree char *path = g_build_filename(scratch_folder(), "written.dat", NULL);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	dat_writer_add_buffer(writer, "", "mono", PAGE_BYTES);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		struct spool_stream *stream = spool_add_stream(spool);

		for (int page = 0; page < cpu * 200; page++)
			assert_true(spool_append(stream, (int[PAGE_BYTES / 4]){ page }, PAGE_BYTES,
						 NULL));
		assert_true(spool_sync(stream));
		dat_writer_add_cpu(writer, cpu, stream);
	}

	g_autoptr(GArray) pieces = dat_writer_pieces(writer, NULL, NULL);

	for (size_t i = 0; i < pieces->len; i++) {
		const struct dat_piece *piece = &g_array_index(pieces, struct dat_piece, i);

		for (uint32_t zeros = piece->zeros; zeros; zeros--)
			g_string_append_c(joined, 0);
		g_string_append_len(joined, g_bytes_get_data(piece->bytes, NULL),
				    (gssize)g_bytes_get_size(piece->bytes));
	}
	assert_true(dat_writer_save(writer, NULL, fd, NULL));
	close(fd);

	g_autoptr(GString) whole = file_contents(path);

	assert_true(g_string_equal(joined, whole));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_and_losses_read_back_on_any_machine),
		cmocka_unit_test(a_loss_that_no_record_follows_is_kept),
		cmocka_unit_test(a_record_must_fit_a_page),
		cmocka_unit_test(descriptions_and_attachments_read_back),
		cmocka_unit_test(pages_are_kept_when_the_disk_is_full),
		cmocka_unit_test(the_pieces_of_a_spool_in_memory_are_the_saved_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
