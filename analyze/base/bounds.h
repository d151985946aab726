/* Input past these is refused. docs/captures.md states them for users. */
#pragma once

#define LIMIT_CPUS 8191 /* CPU numbers are below this */
#define LIMIT_TASKS 4000000
#define LIMIT_NAMES 16000000 /* distinct task, checkpoint, interrupt and path names */
#define LIMIT_SPAN_DEPTH 4096
#define LIMIT_CHUNK_BYTES (64 << 20)
#define LIMIT_LINE_BYTES (1 << 20)
