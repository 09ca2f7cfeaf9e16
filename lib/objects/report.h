// SPDX-License-Identifier: MIT
// What a kind fills in when its objects are inspected or checked.
#ifndef SC_OBJECTS_REPORT_H
#define SC_OBJECTS_REPORT_H

#include "objects/object.h"

// A growing array of pointers.
struct sc_list {
	void **items;
	size_t count;
	size_t capacity;
};

struct sc_block;
struct sc_sighting;

struct sc_report {
	struct shmcoord *segment;
	int64_t now;
	uint64_t pid_namespace;
	bool deserted; // nobody was alive, as in a copy of a segment
	bool out_of_memory;
	struct sc_block *blocks;       // everything that the snapshot points to
	struct sc_sighting *sightings; // one for each participant

	// The object being described.
	struct shmcoord_object_info *info;
	struct shmcoord_counters *counters;
	struct sc_list holders;
};

int sc_report_begin(struct sc_report *report, struct shmcoord *segment);
// Frees all but the blocks.
void sc_report_end(struct sc_report *report);
void sc_report_free_blocks(struct sc_block *blocks);

// These set `out_of_memory` if they fail, and those that return memory then return NULL.
void *sc_report_allocate(struct sc_report *report, size_t size);
const char *sc_report_text(struct sc_report *report, const char *text, size_t limit);
void sc_report_append(struct sc_report *report, struct sc_list *list, void *item);
// Copies a list into the snapshot, and empties it.
void *sc_report_array(struct sc_report *report, struct sc_list *list, size_t *count);

// NULL unless the participant is alive. If `involved`, it finds out whether it is stopped.
struct shmcoord_process_info *sc_report_process(struct sc_report *report, uint32_t participant,
						bool involved);

// Adds a holder with its process, age and lease. Returns NULL if the hold has ended,
// whether or not anyone has freed it.
struct shmcoord_holder_info *sc_report_holder(struct sc_report *report, const struct sc_ref *ref,
					      const struct sc_hold *hold, struct sc_state state);

struct sc_checker {
	struct shmcoord *segment;
	const struct sc_ref *subject; // a fault in an object counts only if that is still live
	const char *subject_name;
	uint64_t faults;
	void (*report)(const char *fault, void *context);
	void *context;
};

void sc_fault(struct sc_checker *checker, const char *format, ...) SC_PRINTF(2, 3);

// Checks that a hold's owner is attached, and that its burier would find the hold.
// `ref` is NULL for the structure latch.
void sc_check_hold(struct sc_checker *checker, const struct sc_ref *ref,
		   const struct sc_hold *hold);
void sc_check_queue(struct sc_checker *checker, const struct sc_queue *queue);
void sc_check_latch(struct sc_checker *checker, const struct sc_ref *ref,
		    const struct sc_latch *latch);

#endif
