// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "cli/cli.h"

static struct {
	const char *id;
	int64_t wait;
	int64_t ttl;
	bool json;
} chosen = {.wait = SHMCOORD_FOREVER};

/* Runs `action` on the lock, which is created only without SHMCOORD_EXISTING. */
static int with_lock(const char *name, unsigned flags, int (*action)(struct shmcoord_lock *lock))
{
	struct shmcoord *segment = NULL;
	struct shmcoord_lock *lock = NULL;

	if (!chosen.id)
		return usage_error("--id is missing: a lock belongs to whoever gives its id");
	if (!*chosen.id || strlen(chosen.id) > SHMCOORD_LOCKER_MAX)
		return usage_error("--id is %s; give 1 to %d bytes",
				   *chosen.id ? "too long" : "empty", SHMCOORD_LOCKER_MAX);
	int status = segment_open(flags, &segment);
	if (status == STATUS_DONE)
		status = status_of(shmcoord_lock_open(segment, name, flags, &lock));
	if (status == STATUS_DONE)
		status = action(lock);
	shmcoord_lock_close(lock);
	return status;
}

static int require_ttl(void)
{
	if (!chosen.ttl)
		return usage_error("--ttl is missing: nothing else ends a forgotten lock");
	return STATUS_DONE;
}

static int report_busy(struct shmcoord_lock *lock)
{
	char owner[SHMCOORD_LOCKER_SIZE];
	int64_t left = 0;

	if (shmcoord_lock_owner(lock, owner, NULL, &left) != 1)
		note("the lock is busy; try later, or wait longer");
	else if (left == SHMCOORD_FOREVER)
		note("the lock is busy: '%s' holds it, with no TTL", owner);
	else
		note("the lock is busy: '%s' holds it for %s more", owner,
		     duration_text(left).text);
	return STATUS_BUSY;
}

static int acquire(struct shmcoord_lock *lock)
{
	uint64_t before = 0;
	uint64_t token = 0;

	shmcoord_lock_owner(lock, NULL, &before, NULL);
	int result = shmcoord_lock_acquire(lock, chosen.id, chosen.wait, chosen.ttl, &token);
	if (result < 0)
		return result == -ETIMEDOUT ? report_busy(lock) : status_of(result);

	signal(SIGPIPE, SIG_IGN);
	if (chosen.json)
		json_print(json_pack("{so so}", "locker", json_text(chosen.id), "token",
				     json_count(token)));
	else
		printf("%" PRIu64 "\n", token);
	/* Whoever sees this fail will not release it. A lock that was held before stays held. */
	int status = output_flush();
	if (status != STATUS_DONE && token != before)
		shmcoord_lock_release(lock, chosen.id);
	return status;
}

static int lock_acquire(const struct arguments *arguments)
{
	int status = require_ttl();

	return status ? status : with_lock(arguments->operand[0], 0, acquire);
}

static int prolong(struct shmcoord_lock *lock)
{
	return status_of(shmcoord_lock_prolong(lock, chosen.id, chosen.ttl));
}

static int lock_prolong(const struct arguments *arguments)
{
	int status = require_ttl();

	return status ? status : with_lock(arguments->operand[0], SHMCOORD_EXISTING, prolong);
}

static int release(struct shmcoord_lock *lock)
{
	return status_of(shmcoord_lock_release(lock, chosen.id));
}

static int lock_release(const struct arguments *arguments)
{
	return with_lock(arguments->operand[0], SHMCOORD_EXISTING, release);
}

#define OPTION_LOCKER                                                                              \
	OPTION_TEXT("id", 0, "ID", &chosen.id, "the locker's id, compared exactly (required)")
#define OPTION_TTL OPTION_LEASE("ttl", 0, "D", &chosen.ttl, "the lock lapses after D (required)")

static const struct command acquire_command = {
	.name = "acquire",
	.summary = "take a lock that outlives this command, and print its fencing token",
	.details = "If ID holds the lock already, it gets the new TTL and the same token.\n"
		   "Every other grant has a larger token than any before it.\n",
	.operands = {"NAME"},
	.options = (const struct command_option[]){OPTION_LOCKER, OPTION_TTL,
						   OPTION_WAIT(&chosen.wait),
						   OPTION_JSON(&chosen.json), OPTION_END},
	.run = lock_acquire,
};

static const struct command prolong_command = {
	.name = "prolong",
	.summary = "give a lock a new TTL, from now",
	.details = "A lock that has lapsed is revived if nobody else has held it since.\n",
	.operands = {"NAME"},
	.options = (const struct command_option[]){OPTION_LOCKER, OPTION_TTL, OPTION_END},
	.run = lock_prolong,
};

static const struct command release_command = {
	.name = "release",
	.summary = "give back a lock",
	.operands = {"NAME"},
	.options = (const struct command_option[]){OPTION_LOCKER, OPTION_END},
	.run = lock_release,
};

const struct command lock_command = {
	.name = "lock",
	.summary = "take, prolong and release a TTL lock",
	.subcommands = (const struct command *const[]){&acquire_command, &prolong_command,
						       &release_command, NULL},
};
