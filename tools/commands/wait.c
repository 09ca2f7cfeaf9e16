// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "jobs/ledger.h"

/* The ledger is the truth, and a pid only a doorbell, which a foreign job lacks. */
#define LOOK_INTERVAL SHMCOORD_SEC(1)
#define BLIND_LOOK_INTERVAL SHMCOORD_MS(50)

static int64_t patience = SHMCOORD_FOREVER;

/* Sleeps until it is worth looking at the ledger again. */
static void await_exit(const struct shmcoord_process_info *job, int64_t deadline)
{
	struct pollfd bell = {.fd = job->foreign ? -1 : (int)syscall(SYS_pidfd_open, job->pid, 0)};
	int descriptor = bell.fd;

	/* Already dead, yet listed: its guardian is still ending its command. */
	if (poll_until(&bell, 1, 0) > 0)
		bell.fd = -1;
	int64_t next_look = deadline_after(bell.fd < 0 ? BLIND_LOOK_INTERVAL : LOOK_INTERVAL);
	poll_until(&bell, 1, MIN(deadline, next_look));
	if (descriptor >= 0)
		close(descriptor);
}

/* The youngest job is likely to finish last, which saves looking after each. */
static const struct shmcoord_process_info *youngest_job(const struct shmcoord_object_info *ledger)
{
	const struct shmcoord_process_info *youngest = NULL;

	for (size_t i = 0; i < ledger->holder_count; i++) {
		const struct shmcoord_process_info *job = ledger->holders[i]->process;

		if (job && (!youngest || job->age < youngest->age))
			youngest = job;
	}
	return youngest;
}

/*
 * A snapshot is not atomic, and may show a new job's ticket without the job. So
 * a ticket is a failure only if a later snapshot still shows no job. On success
 * `out` is the earlier of two such snapshots in a row.
 */
static int await_idle(struct shmcoord *segment, const char *ledger, struct shmcoord_snapshot **out)
{
	int64_t deadline = deadline_after(patience);

	for (;;) {
		struct shmcoord_snapshot *snapshot = NULL;
		int status = status_of(shmcoord_inspect(segment, ledger, &snapshot));

		if (status != STATUS_DONE)
			return status;
		const struct shmcoord_process_info *job = youngest_job(snapshot->objects[0]);
		if (!job && *out) {
			shmcoord_snapshot_free(snapshot);
			return STATUS_DONE;
		}
		shmcoord_snapshot_free(*out);
		*out = job ? NULL : snapshot;
		if (!job)
			continue;
		if (deadline_left(deadline) == 0) {
			note("background jobs are unfinished: %zu",
			     ledger_count(snapshot->objects[0]).unfinished);
			status = STATUS_BUSY;
		} else {
			await_exit(job, deadline);
		}
		shmcoord_snapshot_free(snapshot);
		if (status != STATUS_DONE)
			return status;
	}
}

static int report_failures(struct shmcoord_sem *ledger, const struct shmcoord_object_info *idle,
			   const char *name)
{
	size_t failed = 0;

	for (size_t i = 0; i < idle->holder_count; i++)
		failed += shmcoord_sem_release(ledger, &idle->holders[i]->id) == 0;
	if (failed == 0)
		return STATUS_DONE;
	return fail("%zu background job%s of '%s' failed", failed, failed == 1 ? "" : "s", name);
}

static int await_jobs(struct shmcoord *segment, const char *name, const char *companion)
{
	struct shmcoord_snapshot *snapshot = NULL;
	struct shmcoord_sem *ledger = NULL;
	int result = shmcoord_sem_open(segment, companion, SHMCOORD_EXISTING, &ledger);

	if (result == -ENOENT)
		return STATUS_DONE;
	int status = status_of(result);
	if (status == STATUS_DONE)
		status = await_idle(segment, companion, &snapshot);
	if (status == STATUS_DONE)
		status = report_failures(ledger, snapshot->objects[0], name);
	shmcoord_snapshot_free(snapshot);
	shmcoord_sem_close(ledger);
	return status;
}

static int wait_for_jobs(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	struct shmcoord_snapshot *snapshot = NULL;
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_EXISTING, &segment);

	/* A mistyped name must not pass for one whose jobs have all succeeded. */
	if (status == STATUS_DONE)
		status = status_of(shmcoord_inspect(segment, name, &snapshot));
	shmcoord_snapshot_free(snapshot);
	if (status != STATUS_DONE)
		return status;
	char *companion = ledger_name(name);
	status = await_jobs(segment, name, companion);
	free(companion);
	return status;
}

const struct command wait_command = {
	.name = "wait",
	.summary = "wait for your jobs from 'run --bg'",
	.details = "It fails if any job has failed or been killed since the last 'wait'.\n",
	.operands = {"NAME"},
	.options = (const struct command_option[]){OPTION_WAIT(&patience), OPTION_END},
	.run = wait_for_jobs,
};
