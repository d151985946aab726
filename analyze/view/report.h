/* `report` in its three forms, and the parts of them that other views reuse. */
#pragma once

#include "cause/diagnosis.h"
#include "interval/budget.h"
#include "profile/profile.h"
#include "system/syscalls.h"
#include "view/json.h"
#include "view/table.h"

#define LIST_DEFAULT (SIZE_MAX - 1)
#define LIST_ALL SIZE_MAX

struct report {
	const struct model *model;
	const struct selection *selection;
	size_t listed;	       /* the slowest N of each group, LIST_ALL or LIST_DEFAULT */
	bool full;	       /* the text leaves nothing out to fit a screen */
	const char *arguments; /* that repeat the selection, for the command on the last line */

	/* From report_diagnose(), for report_text() and report_json(). */
	const struct diagnosis *diagnosis;

	/* NULL unless they were recorded. */
	const struct syscall_log *syscalls;
	const struct burst *burst;
	const struct profile *profile;
};

void report_text(FILE *out, const struct report *report);
void report_csv(FILE *out, const struct report *report);

/* Writes the members "window" and "groups" of an open document. */
void report_json(struct json_writer *writer, const struct report *report);

/* The numbers (uint32_t) of a group's intervals to list; `usual` stands for LIST_DEFAULT. */
GArray *report_listed(const struct report *report, const struct group *group, size_t usual);

/* Of the first group; NULL if there is none. */
struct diagnosis *report_diagnose(const struct report *report);

/* Values as the JSON report has them. */
json_t *json_interval(const struct model *model, const struct group *group, uint32_t index);
json_t *json_slow(const struct model *model, const struct group *group,
		  const struct contrast *contrast);
json_t *json_wall(const struct group *group);
json_t *json_states(const struct budget *budget);
json_t *json_cpus(const struct model *model, const struct range *ranges, size_t count);

/* Writes "unpaired" and "window", and opens the array "groups". */
void json_open_groups(struct json_writer *writer, const struct report *report);

/* Opens a group's object, with its names, counts and wall times. */
void json_open_group(struct json_writer *writer, const struct group *group);

#define REPORT_CSV_COLUMNS                                                                         \
	"from,to,index,tid,comm,start_ns,end_ns,wall_ns,complete,slow,running_ns,runnable_ns,"     \
	"sleeping_ns,blocked_ns,unknown_ns,delayed_by_tid,delayed_by_comm,delayed_by_ns,"          \
	"cause_kind,cause_tid,cause_comm,cause_ns"

/* Writes a row's cells from "from" to "slow". */
void csv_start_interval(struct csv *csv, const struct model *model, const struct group *group,
			uint32_t index);

/* Adds kind, comm, tid and, where there is one, detail. */
void json_set_cause(json_t *object, const struct model *model, cause_key key, uint64_t time_ns);

/* Sections of the text. */

void report_tree(FILE *out, const struct report *report, const struct diagnosis *diagnosis);
void report_distribution(FILE *out, const struct report *report, const struct diagnosis *diagnosis);
void report_other_groups(FILE *out, const struct report *report);
void report_slowest(FILE *out, const struct report *report, const struct group *group);

/* What ran on each CPU; for one range, also a strip of each. `thread` may be NO_TASK. */
void report_cpus(FILE *out, const struct report *report, const char *title, task_id thread);
