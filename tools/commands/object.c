// SPDX-License-Identifier: MIT
/* rm, rename, copy, migrate and expire: operations on an object of any kind. */
#include <string.h>

#include "status/status.h"

static struct {
	const char *to;
	const char *as;
	bool replace;
	bool force;
} chosen;

#define OPTION_REPLACE                                                                             \
	OPTION_FLAG("replace", 0, &chosen.replace, "delete an object that has the new name")
#define OPTION_FORCE                                                                               \
	OPTION_FLAG("force", 'f', &chosen.force, "even if it is in use; holders lose their holds")

static unsigned chosen_flags(void)
{
	return (chosen.replace ? SHMCOORD_REPLACE : 0) | (chosen.force ? SHMCOORD_FORCE : 0);
}

static size_t report_users(struct shmcoord *segment, const char *name)
{
	struct shmcoord_snapshot *snapshot = NULL;
	size_t users = 0;

	if (shmcoord_inspect(segment, name, &snapshot) == 0)
		users = object_report_users(snapshot->objects[0]);
	shmcoord_snapshot_free(snapshot);
	return users;
}

/* Waiters count as users here. The library then refuses a holder that came in between. */
static int require_unused(struct shmcoord *segment, const char *name)
{
	if (chosen.force || report_users(segment, name) == 0)
		return STATUS_DONE;
	return fail("\"%s\" is in use; --force goes ahead anyway", name);
}

static int require_replaceable(struct shmcoord *segment, const char *name)
{
	return chosen.replace ? require_unused(segment, name) : STATUS_DONE;
}

static int rm(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_EXISTING, &segment);

	if (status == STATUS_DONE)
		status = require_unused(segment, name);
	if (status == STATUS_DONE)
		status = status_of(shmcoord_object_delete(segment, name,
							  chosen.force ? 0 : SHMCOORD_IF_UNUSED));
	return status;
}

const struct command rm_command = {
	.name = "rm",
	.summary = "delete an object",
	.operands = {"NAME"},
	.options = (const struct command_option[]){OPTION_FORCE, OPTION_END},
	.run = rm,
};

static int rename_object(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	const char *new_name = arguments->operand[1];
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_EXISTING, &segment);

	if (status == STATUS_DONE && strcmp(name, new_name) != 0)
		status = require_replaceable(segment, new_name);
	if (status == STATUS_DONE)
		status = status_of(shmcoord_object_rename(segment, name, new_name, chosen_flags()));
	return status;
}

const struct command rename_command = {
	.name = "rename",
	.summary = "rename an object; its holders and waiters stay with it",
	.operands = {"OLD", "NEW"},
	.options = (const struct command_option[]){OPTION_REPLACE, OPTION_FORCE, OPTION_END},
	.run = rename_object,
};

typedef int transfer_call(struct shmcoord *segment, const char *name, struct shmcoord *target,
			  const char *new_name, unsigned flags);

/* The target is opened last, so that a refusal creates no segment. */
static int transfer(transfer_call *call, struct shmcoord *segment, const char *name, const char *to,
		    const char *new_name)
{
	struct shmcoord *other = NULL;
	uint64_t memory = 0;
	int status = status_of(shmcoord_object_memory(segment, name, &memory));

	if (status == STATUS_DONE && to)
		status = status_of(shmcoord_open(to, NULL, &other));
	struct shmcoord *target = other ? other : segment;
	/* An interrupted move may have left its own object there, in use by now. */
	if (status == STATUS_DONE && call == shmcoord_object_copy)
		status = require_replaceable(target, new_name);
	if (status == STATUS_DONE)
		status = status_of(call(segment, name, target, new_name, chosen_flags()));
	shmcoord_close(other);
	return status;
}

static int copy(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	const char *new_name = arguments->operand[1];
	struct shmcoord *segment = NULL;

	if (!new_name && !chosen.to)
		return usage_error("give the copy a NEW name, or another segment with --to");
	int status = segment_open(chosen.to ? SHMCOORD_READ_ONLY : SHMCOORD_EXISTING, &segment);
	return status ? status
		      : transfer(shmcoord_object_copy, segment, name, chosen.to,
				 new_name ? new_name : name);
}

const struct command copy_command = {
	.name = "copy",
	.summary = "copy an object's settings and data, but none of its holds",
	.operands = {"NAME", "[NEW]"},
	.options =
		(const struct command_option[]){
			OPTION_TEXT("to", 0, "SEGMENT", &chosen.to,
				    "put the copy in another segment"),
			OPTION_REPLACE,
			OPTION_FORCE,
			OPTION_END,
		},
	.run = copy,
};

static int migrate(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_EXISTING, &segment);

	if (status == STATUS_DONE)
		status = require_unused(segment, name);
	if (status == STATUS_DONE)
		status = transfer(shmcoord_object_move, segment, name, arguments->operand[1],
				  chosen.as ? chosen.as : name);
	return status;
}

const struct command migrate_command = {
	.name = "migrate",
	.summary = "move an object to another segment",
	.details = "The object is never usable in both. If this is interrupted, run it again.\n",
	.operands = {"NAME", "SEGMENT"},
	.options =
		(const struct command_option[]){
			OPTION_TEXT("as", 0, "NEW", &chosen.as, "give it another name there"),
			OPTION_REPLACE,
			OPTION_FORCE,
			OPTION_END,
		},
	.run = migrate,
};

static int expire(const struct arguments *arguments)
{
	struct shmcoord *segment = NULL;
	int64_t ttl = 0;
	int status = parse_duration("D", arguments->operand[1], &ttl);

	if (status == STATUS_DONE && ttl == 0)
		status = usage_error("D must be longer than zero; `shmcoord rm` deletes at once");
	if (status == STATUS_DONE)
		status = segment_open(SHMCOORD_EXISTING, &segment);
	return status ? status
		      : status_of(shmcoord_object_expire(segment, arguments->operand[0], ttl, 0));
}

const struct command expire_command = {
	.name = "expire",
	.summary = "have an object deleted after a time",
	.details = "It is deleted then even if it is in use. A D of \"forever\" clears the time.\n",
	.operands = {"NAME", "D"},
	.run = expire,
};
