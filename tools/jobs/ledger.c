// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"

#define GROWTH 64 /* permits */

char *ledger_name(const char *name)
{
	return companion_name(name, ROLE_LEDGER, short_text("%u", geteuid()).text);
}

bool is_ledger(const struct shmcoord_object_info *object)
{
	return object->kind == SHMCOORD_KIND_SEM && has_role(object->name, ROLE_LEDGER);
}

struct job_counts ledger_count(const struct shmcoord_object_info *ledger)
{
	size_t unfinished = 0;

	for (size_t i = 0; i < ledger->holder_count; i++)
		unfinished += ledger->holders[i]->process != NULL;
	size_t tickets = ledger->holder_count - unfinished;
	return (struct job_counts){unfinished, tickets > unfinished ? tickets - unfinished : 0};
}

static int take_permit(struct shmcoord_sem *ledger, unsigned flags, struct shmcoord_id *out)
{
	for (;;) {
		int result = shmcoord_sem_acquire_many(ledger, 1, 0, SHMCOORD_FOREVER, flags, out);

		if (result != -ETIMEDOUT)
			return result;
		result = shmcoord_sem_add_permits(ledger, GROWTH);
		if (result < 0)
			return result;
	}
}

int ledger_enter(struct shmcoord *segment, const char *name, struct ledger_entry *entry)
{
	struct shmcoord_sem *ledger = NULL;
	char *companion = ledger_name(name);
	int result = shmcoord_sem_open(segment, companion, 0, &ledger);

	free(companion);
	if (result == 0)
		result = take_permit(ledger, 0, &entry->presence);
	if (result == 0)
		result = take_permit(ledger, SHMCOORD_DETACHED, &entry->ticket);
	if (result == 0)
		entry->ledger = ledger;
	else
		shmcoord_sem_close(ledger);
	return result;
}

void ledger_leave(struct ledger_entry *entry, bool failed)
{
	if (!entry->ledger)
		return;
	if (!failed)
		shmcoord_sem_release(entry->ledger, &entry->ticket);
	shmcoord_sem_release(entry->ledger, &entry->presence);
	shmcoord_sem_close(entry->ledger);
	entry->ledger = NULL;
}
