/* SPDX-License-Identifier: MIT */
/* Snapshots as text and as JSON. */
#ifndef TOOL_STATUS_H
#define TOOL_STATUS_H

#include "cli/cli.h"

/* What one kind of object adds to the parts that all kinds share. Any member may be NULL. */
struct kind_view {
	/* Continues the object's first line, "NAME: KIND", with such as ", 3 of 4 held". */
	void (*summarize)(const struct shmcoord_object_info *object);
	/* Lines below that, indented by STATUS_INDENT. `alone`: the user named this object. */
	void (*print)(const struct shmcoord_object_info *object, bool alone);
	void (*add_json)(json_t *json, const struct shmcoord_object_info *object);
};

#define STATUS_INDENT 2

/* kinds.c */
const struct kind_view *kind_view_of(enum shmcoord_kind kind);

/* holds.c: for the kinds that have holders and waiters. */
void holds_summarize(const struct shmcoord_object_info *object);
void holds_print(const struct shmcoord_object_info *object, bool alone);
void holds_add_json(json_t *json, const struct shmcoord_object_info *object);

/* process.c */
/* The fields of a process, which are all null if there is none. */
json_t *process_json(const struct shmcoord_process_info *process);
/* "pid 12 (alice: make -j4)", for a message. The caller frees it. */
char *process_text(const struct shmcoord_process_info *process);
/* The same for whoever has a hold, process or not. */
char *holder_text(const struct shmcoord_holder_info *holder);
/* These name on standard error those that a removal would hurt, and return how many. */
size_t object_report_users(const struct shmcoord_object_info *object);
size_t report_attached(const struct shmcoord_snapshot *snapshot);

/* snapshot.c */
void object_print(const struct shmcoord_object_info *object, bool alone);
json_t *object_json(const struct shmcoord_object_info *object);
void snapshot_print(const struct shmcoord_snapshot *snapshot);
void snapshot_print_json(const struct shmcoord_snapshot *snapshot, json_t *cycles);
/* NULL if no object has that name. */
const struct shmcoord_object_info *snapshot_find(const struct shmcoord_snapshot *snapshot,
						 const char *name);

#endif
