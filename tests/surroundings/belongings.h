/* SPDX-License-Identifier: MIT */
/* Objects of every kind whose contents say which object, and which use of it, they came from. */
#ifndef TESTS_SURROUNDINGS_BELONGINGS_H
#define TESTS_SURROUNDINGS_BELONGINGS_H

#include "../support/support.h"

#define KINDS 5
#define BELONGINGS_MAX 128

struct belonging {
	enum shmcoord_kind kind;
	uint32_t number;
	uint32_t renames;
	uint32_t uses;
	uint32_t synced_uses;
	bool deleted;
	bool promised;         /* it was synced, and has not been renamed or deleted since */
	struct shmcoord_id id; /* the last permit that it granted */
	uint64_t token;
};

struct estate {
	uint32_t first_number;
	uint32_t count;
	struct belonging all[BELONGINGS_MAX];
};

/* Its name after so many renames. Two results stay valid at once. */
const char *belonging_name(const struct belonging *it, uint32_t renames);

/* Creates one, and uses it. */
void belonging_add(struct shmcoord *segment, struct estate *estate, enum shmcoord_kind kind);
/* Adds records or tasks, sets labels or a limit, and leaves something held. */
void belonging_use(struct shmcoord *segment, struct belonging *it);

/* Notes that all of it has been synced. */
void estate_promise(struct estate *estate);

/*
 * It has only what its uses gave it, and if it is promised, all that was synced. With `rebooted`,
 * every hold has ended too, which is shown by taking them all.
 */
void require_belonging(struct shmcoord *segment, const struct belonging *it, uint32_t renames,
		       bool rebooted);
void require_promised(struct shmcoord *segment, const struct estate *estate, bool rebooted);
/* The same of whatever else is there, under any name that it has had. No other name is. */
void require_nothing_misread(struct shmcoord *segment, const struct estate *estate);

#endif
