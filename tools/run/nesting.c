// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "jobs/companion.h"
#include "nesting.h"
#include "status/status.h"

#define MARKS_VARIABLE "SHMCOORD_ANCESTORS"

/* Names the object by its segment's inode, since another container knows another path. */
static char *object_identity(const struct hold *hold)
{
	struct stat file = {0};

	stat(shmcoord_path(hold->segment), &file);
	return format_text("%ju %ju %s", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
			   hold->request->name);
}

static struct short_text mark_of(const char *object, const char *key)
{
	char *grant = format_text("%s %s", key, object);
	struct short_text mark = digest_text(grant);

	free(grant);
	return mark;
}

void nesting_export(const struct hold *hold)
{
	const char *outer = getenv(MARKS_VARIABLE);
	char *object = object_identity(hold);
	char *marks = format_text("%s%s%s", outer ? outer : "", outer ? "," : "",
				  mark_of(object, hold->key.text).text);

	set_variable(MARKS_VARIABLE, marks);
	free(marks);
	free(object);
}

/* Returns the last place of `mark` in `marks`, or NULL. */
static const char *find_mark(const char *marks, const char *mark, unsigned *repeats)
{
	const char *last = NULL;

	*repeats = 0;
	for (const char *at = strstr(marks, mark); at; at = strstr(at + 1, mark)) {
		last = at;
		++*repeats;
	}
	return last;
}

/* A run's mark names only the first of its permits. */
static bool same_holder(const struct shmcoord_holder_info *a, const struct shmcoord_holder_info *b)
{
	return a == b ||
	       (a->process && b->process && a->process->participant == b->process->participant);
}

static int64_t count_held(const struct shmcoord_object_info *object,
			  const struct shmcoord_holder_info *holder)
{
	int64_t count = 0;

	for (size_t i = 0; i < object->holder_count; i++)
		count += same_holder(object->holders[i], holder);
	return count;
}

int ancestry_survey(const struct hold *hold, struct ancestry *out)
{
	const char *marks = getenv(MARKS_VARIABLE);
	const char *nearest_place = NULL;

	*out = (struct ancestry){0};
	if (!marks)
		return 0;
	int result = shmcoord_inspect(hold->segment, hold->request->name, &out->snapshot);
	if (result < 0)
		return result;
	const struct shmcoord_object_info *object = out->snapshot->objects[0];
	char *identity = object_identity(hold);
	for (size_t i = 0; i < object->holder_count; i++) {
		const struct shmcoord_holder_info *holder = object->holders[i];
		struct short_text mark = mark_of(identity, holder_key(object->kind, holder).text);
		unsigned repeats = 0;
		const char *place = find_mark(marks, mark.text, &repeats);

		if (!place)
			continue;
		out->held += count_held(object, holder);
		if (!nearest_place || place > nearest_place) {
			nearest_place = place;
			out->nearest = holder;
			out->depth = repeats;
		}
	}
	free(identity);
	return 0;
}

void ancestry_free(struct ancestry *ancestry)
{
	shmcoord_snapshot_free(ancestry->snapshot);
}

int require_no_self_deadlock(const struct hold *hold, const struct ancestry *ancestry)
{
	const struct shmcoord_object_info *object = ancestry->snapshot->objects[0];
	const struct request *request = hold->request;

	/* A limit of 0 is a pause, and nothing need wait for a background job. */
	if (request->background || object->permits <= 0 ||
	    request->count <= object->permits - ancestry->held)
		return STATUS_DONE;
	char *ancestor = holder_text(ancestry->nearest);
	note("would wait for ever for '%s', which its own ancestor holds: %s", request->name,
	     ancestor);
	if (object->permits > 1)
		note("it needs %" PRId64 " of the %d permits, and its ancestors have %" PRId64,
		     request->count, object->permits, ancestry->held);
	free(ancestor);
	return fail("'run --reentrant' would borrow the ancestor's hold");
}

static char *loan_name(const struct hold *hold, unsigned depth)
{
	return companion_name(hold->request->name, ROLE_LOAN,
			      short_text("%" PRIu32 ".%u", hold->slot, depth).text);
}

int loan_open(struct hold *hold, const struct ancestry *ancestry)
{
	const struct shmcoord_object_info *object = ancestry->snapshot->objects[0];
	const struct shmcoord_holder_info *lender = ancestry->nearest;
	int64_t lendable = count_held(object, lender);
	int64_t missing = object->kind == SHMCOORD_KIND_SEM ? hold->request->count : 0;

	if (missing > lendable) {
		char *ancestor = holder_text(lender);

		note("cannot borrow %" PRId64 " permits of '%s': its ancestor, %s, has %" PRId64,
		     missing, object->name, ancestor, lendable);
		free(ancestor);
		return STATUS_FAILED;
	}
	for (size_t i = 0; i < object->holder_count && missing > 0; i++) {
		if (same_holder(object->holders[i], lender)) {
			hold_add_label(hold, slot_text(object->holders[i]).text);
			missing--;
		}
	}
	hold->key = holder_key(object->kind, lender);
	hold->slot = lender->slot;
	hold->token = lender->token;
	hold->depth = ancestry->depth;
	hold->loan_name = loan_name(hold, hold->depth);
	return status_of(shmcoord_mutex_open(hold->segment, hold->loan_name, 0, &hold->loan));
}

bool loan_confirm(struct hold *hold)
{
	struct ancestry now;
	bool stands = ancestry_survey(hold, &now) == 0 && now.nearest &&
		      strcmp(holder_key(hold->kind->kind, now.nearest).text, hold->key.text) == 0;

	ancestry_free(&now);
	if (stands)
		return true;
	shmcoord_mutex_release(hold->loan);
	shmcoord_mutex_close(hold->loan);
	free(hold->loan_name);
	free(hold->labels);
	hold->loan = NULL;
	hold->loan_name = hold->labels = NULL;
	hold->depth = 0;
	return false;
}

bool loans_recall(struct hold *hold, int64_t wait)
{
	/* Created if need be, or a first borrower could slip in just before the release. */
	if (!hold->recall) {
		char *name = loan_name(hold, hold->depth + 1);

		shmcoord_mutex_open(hold->segment, name, 0, &hold->recall);
		free(name);
	}
	return !hold->recall || shmcoord_mutex_acquire(hold->recall, wait) != -ETIMEDOUT;
}
