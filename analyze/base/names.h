/*
 * Interned names: equal text has one id. The bytes are the trace's own, and may be any but NUL.
 * Threads may share a table.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef uint32_t name_id;
#define NO_NAME 0 /* not known; its text is "". The empty name has another id. */

struct names *names_new(void);
void names_free(struct names *names);
DEFINE_AUTOPTR(names, names_free)

/*
 * A view lets a thread use a table without deciding the order of its ids. It serves only
 * names_intern(), names_keep_value(), names_count_cut() and names_text(). A call that would change
 * the table sets *refused instead, and gives NO_NAME. Free it with names_free().
 */
struct names *names_new_view(const struct names *names, bool *refused);

/* The text ends at its first NUL or after `length` bytes. NO_NAME once the table is full. */
name_id names_intern(struct names *names, const char *text, size_t length);

/*
 * Keeps a label's value, cut by names_cut_value(). Values may never repeat, so they have a limit of
 * their own, and equal ones may get different ids. NO_NAME past LIMIT_ALL_LABEL_BYTES.
 */
name_id names_keep_value(struct names *names, const char *text, size_t length);

/* How many values names_keep_value() had no room for. */
uint64_t names_dropped_values(const struct names *names);

/* Past LIMIT_LABEL_BYTES, a value is cut between characters and ends in "...". Free the result. */
char *names_cut_value(const char *text, size_t length);

/* Makes another text stand for an id from now on, unless that text has one. */
void names_alias(struct names *names, const char *text, name_id id);

/* NO_NAME if the text was never interned. */
name_id names_find(const struct names *names, const char *text);

/* Lives as long as the table. */
const char *names_text(const struct names *names, name_id id);

/* The last id that names_intern() gave; they start at 1. */
name_id names_last(const struct names *names);

/* How many values names_keep_value() kept, and the id of one by its place among them. */
uint32_t names_value_count(const struct names *names);
name_id names_value_id(uint32_t place);

/* Whether a name was refused because the table already holds LIMIT_NAMES. */
bool names_overflowed(const struct names *names);

/* Counts the uses of names that had lost their end before they came here. */
void names_count_cut(struct names *names);
uint64_t names_cut(const struct names *names);
