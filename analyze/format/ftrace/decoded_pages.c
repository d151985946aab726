#include "format/ftrace/decoded_pages.h"

static size_t page_count(size_t size, uint32_t page_bytes)
{
	return (size + page_bytes - 1) / page_bytes;
}

/* An event is smaller than the record of a switch, but larger than that of an interrupt. */
size_t decoded_pages_bytes(size_t size, uint32_t page_bytes)
{
	return page_count(size, page_bytes) * sizeof(struct decoded_page) + size + size / 4;
}

const struct decoded_page *decode_pages(struct decoder *helper, const struct pages_to_decode *input,
					void *memory)
{
	struct decoded_page *page = memory;
	char *out = (char *)(page + page_count(input->pages.size, input->page_bytes));
	char *end = (char *)memory + decoded_pages_bytes(input->pages.size, input->page_bytes);

	for (struct slice rest = input->pages; rest.size; page++) {
		struct slice bytes = slice_head(rest, MIN(rest.size, input->page_bytes));

		/* Room is left for all later pages as they are. */
		rest = slice_after(rest, bytes.size);
		page->count = decoder_decode_page(helper, bytes, input->cpu, (struct event *)out,
						  (end - out - rest.size) / sizeof(struct event),
						  &page->start_ns);
		page->bytes = page->count || input->transient ? out : bytes.at;
		if (page->count)
			out += page->count * sizeof(struct event);
		else if (input->transient)
			out = mempcpy(out, bytes.at, bytes.size);
	}
	return memory;
}
