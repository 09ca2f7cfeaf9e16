// SPDX-License-Identifier: MIT
#include "jobs/ledger.h"
#include "status.h"

static void summarize(const struct shmcoord_object_info *sem)
{
	if (is_ledger(sem)) {
		struct job_counts jobs = ledger_count(sem);

		printf(" that counts background jobs: %zu unfinished, %zu failed", jobs.unfinished,
		       jobs.failed);
		return;
	}
	printf(", %zu of %d held", sem->holder_count, sem->permits);
	if (sem->waiter_count)
		printf(", %zu waiting", sem->waiter_count);
}

static void print(const struct shmcoord_object_info *sem, bool alone)
{
	if (sem->label_count) {
		printf("%*sslots:", STATUS_INDENT, "");
		for (size_t i = 0; i < sem->label_count; i++)
			print_safe("%s %s", i ? "," : "", sem->labels[i]);
		putchar('\n');
	}
	if (alone || !is_ledger(sem))
		holds_print(sem, alone);
}

static void add_json(json_t *json, const struct shmcoord_object_info *sem)
{
	json_t *labels = json_array();

	for (size_t i = 0; i < sem->label_count; i++)
		json_array_append_new(labels, json_text(sem->labels[i]));
	json_object_set_new(json, "labels", labels);
	holds_add_json(json, sem);
}

const struct kind_view sem_view = {summarize, print, add_json};
