// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/deadline.h"
#include "hold.h"

#define RENEWALS_PER_LEASE 3
#define RENEWAL_INTERVAL_MIN SHMCOORD_MS(1)

struct short_text holder_key(enum shmcoord_kind kind, const struct shmcoord_holder_info *holder)
{
	if (kind == SHMCOORD_KIND_SEM)
		return id_text(&holder->id);
	if (kind == SHMCOORD_KIND_MUTEX && holder->process)
		return short_text("%d", holder->process->pid);
	return short_text("%" PRIu64, holder->token);
}

void hold_add_label(struct hold *hold, const char *label)
{
	size_t size = SHMCOORD_LABEL_SIZE;

	if (!hold->labels)
		hold->labels = hold->labels_end =
			allocated(calloc((size_t)hold->request->count, size));
	else
		*hold->labels_end++ = ',';
	hold->labels_end = mempcpy(hold->labels_end, label, strnlen(label, size - 1));
}

void set_variable(const char *name, const char *value)
{
	/* The names are valid, so only memory can be lacking. */
	if (setenv(name, value, true) != 0)
		allocated(NULL);
}

void hold_export(const struct hold *hold)
{
	if (hold->labels)
		set_variable("SHMCOORD_SLOT", hold->labels);
	if (hold->labels && hold->request->variable)
		set_variable(hold->request->variable, hold->labels);
	if (hold->token)
		set_variable("SHMCOORD_TOKEN", short_text("%" PRIu64, hold->token).text);
	if (hold->owner_died)
		set_variable("SHMCOORD_OWNER_DIED", "1");
	else if (hold->kind->kind == SHMCOORD_KIND_MUTEX && !hold->loan_name)
		unsetenv("SHMCOORD_OWNER_DIED"); /* an outer run's, about another mutex */
}

int64_t hold_acquire(struct hold *hold, int64_t wait, struct shmcoord_async *queue)
{
	return hold->loan_name ? mutex_acquire(hold->loan, wait, queue)
			       : hold->kind->acquire(hold, wait, queue);
}

int hold_accept(struct hold *hold, int64_t granted)
{
	if (!hold->loan_name)
		return hold->kind->accept(hold, granted);
	hold->owner_died =
		granted == SHMCOORD_OWNER_DIED && hold->kind->kind == SHMCOORD_KIND_MUTEX;
	return 0;
}

int hold_keep(struct hold *hold)
{
	/* The lender keeps a borrowed hold, and ends its borrowers if it cannot. */
	return hold->loan_name ? 0 : hold->kind->keep(hold);
}

int hold_release(struct hold *hold, bool unfinished)
{
	/* Left to the closing of the segment, a mutex tells its next holder of a death. */
	if (unfinished && hold->kind->kind == SHMCOORD_KIND_MUTEX)
		return 0;
	return hold->loan_name ? shmcoord_mutex_release(hold->loan) : hold->kind->release(hold);
}

int64_t hold_next_renewal(const struct hold *hold)
{
	int64_t lease = hold->request->lease;

	if (lease == SHMCOORD_FOREVER || hold->loan_name)
		return SHMCOORD_FOREVER;
	return deadline_after(MAX(lease / RENEWALS_PER_LEASE, RENEWAL_INTERVAL_MIN));
}

void hold_close(struct hold *hold)
{
	if (hold->recall && shmcoord_mutex_held_here(hold->recall))
		shmcoord_mutex_release(hold->recall);
	shmcoord_mutex_close(hold->recall);
	shmcoord_mutex_close(hold->loan);
	hold->kind->close(hold);
	free(hold->loan_name);
	free(hold->labels);
	free(hold->command);
}
