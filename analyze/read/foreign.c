#include "read/foreign.h"

#define SNIFF_BYTES 65536

#define PERF_DATA                                                                                  \
	"it is a perf.data file. Give its text: perf script --ns --show-lost-events -i FILE | "    \
	"cpftrace report -"
#define PACKED(tool)                                                                               \
	"it is compressed with " tool ". Unpack it: " tool " -dc FILE | cpftrace report -"
#define UTF16 "it is UTF-16 text. Convert it: iconv -f UTF-16 -t UTF-8 FILE | cpftrace report -"

static const struct {
	const char *magic, *message;
} formats[] = {
	{ "PERFILE2", PERF_DATA },
	{ "2ELIFREP", PERF_DATA },
	{ "\x1f\x8b", PACKED("gzip") },
	{ "\x28\xb5\x2f\xfd", PACKED("zstd") },
	{ "\xfd\x37zXZ", PACKED("xz") },
	{ "BZh9", PACKED("bzip2") },
	{ "\x04\x22\x4d\x18", PACKED("lz4") },
	{ "PK\x03\x04", "it is a zip archive. Unpack it: unzip -p FILE | cpftrace report -" },
	{ "\xff\xfe", UTF16 },
	{ "\xfe\xff", UTF16 },
	{ "\177ELF", "it is a program, not a capture. Record it: cpftrace record -- FILE" },
};

static const char *find(struct slice text, const char *wanted)
{
	return memmem(text.at, MIN(text.size, SNIFF_BYTES), wanted, strlen(wanted));
}

bool refuse_foreign(struct slice bytes, GError **error)
{
	const char *atrace = find(bytes, "TRACE:\n\x78\x9c");

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (slice_starts(bytes, formats[i].magic))
			return fail(error, "%s", formats[i].message);
	if (atrace)
		return fail(
			error,
			"it is compressed by atrace -z. Unpack it: tail -c +%zu FILE | pigz -dz "
			"| cpftrace report -",
			atrace - bytes.at + sizeof("TRACE:\n"));
	return true;
}

bool refuse_eventless(struct slice text, GError **error)
{
	if (memchr(text.at, '\0', MIN(text.size, SNIFF_BYTES)))
		return fail(error,
			    "it is neither a trace.dat nor a text capture. If it is a Perfetto "
			    "trace, convert it: traceconv systrace FILE trace.txt");
	if (find(text, " sched:sched_"))
		return fail(error,
			    "its lines have no CPU column, or no thread or time. Record with "
			    "`perf record -a`, and print them with: perf script --ns -F "
			    "comm,tid,cpu,time,event,trace");
	if (find(text, "sched_switch: ") || find(text, "# latency: "))
		return fail(
			error,
			"its lines have no CPU column such as [001]. Print them with `trace-cmd "
			"report -t` and no -l, or read tracefs's trace after: echo "
			"nolatency-format > trace_options; echo context-info > trace_options");
	if (find(text, "# tracer: ") || find(text, "cpus="))
		return fail(error, "it holds no events. Was tracing on, with any event enabled?");
	return fail(error,
		    "it is not a capture: cpftrace reads trace.dat, and the text of tracefs, "
		    "trace-cmd report, perf script and atrace");
}
