// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static struct {
	const char *slots;
	int64_t wait;
	int64_t lease;
	int64_t count;
	bool force;
	bool json;
} chosen = {.wait = SHMCOORD_FOREVER, .count = 1};

/* Runs `action` on the semaphore, which is created only without SHMCOORD_EXISTING. */
static int with_sem(const char *name, unsigned flags,
		    int (*action)(struct shmcoord_sem *sem, const void *context),
		    const void *context)
{
	struct shmcoord *segment = NULL;
	struct shmcoord_sem *sem = NULL;
	int status = segment_open(flags, &segment);

	if (status == STATUS_DONE)
		status = status_of(shmcoord_sem_open(segment, name, flags, &sem));
	if (status == STATUS_DONE)
		status = action(sem, context);
	shmcoord_sem_close(sem);
	return status;
}

static int set_permits(struct shmcoord_sem *sem, const void *context)
{
	const int64_t *permits = context;

	return status_of(shmcoord_sem_set_permits(sem, (int32_t)*permits));
}

struct labels {
	const char *label[SHMCOORD_LABELS_MAX];
	uint32_t count;
};

static int set_labels(struct shmcoord_sem *sem, const void *context)
{
	const struct labels *labels = context;

	return status_of(shmcoord_sem_set_labels(sem, labels->count, labels->label));
}

static char *trim(char *text)
{
	char *end = strchr(text, '\0');

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Lines separate labels too, so that another command's output will do as the list. */
static int set_slots(const char *name)
{
	char *list = format_text("%s", chosen.slots);
	struct labels labels = {.count = 0};
	char *rest = trim(list);

	while (rest && labels.count < SHMCOORD_LABELS_MAX)
		labels.label[labels.count++] = trim(strsep(&rest, ",\n"));
	int status = rest ? fail("--slots has more than %d labels", SHMCOORD_LABELS_MAX)
			  : with_sem(name, 0, set_labels, &labels);
	free(list);
	return status;
}

static int sem_set(const struct arguments *arguments)
{
	const char *number = arguments->operand[1];
	int64_t permits = 0;

	if (!number == !chosen.slots)
		return usage_error("give either N or --slots");
	if (chosen.slots)
		return set_slots(arguments->operand[0]);
	int status = parse_number("N", number, 0, SHMCOORD_PERMITS_MAX, &permits);
	return status ? status : with_sem(arguments->operand[0], 0, set_permits, &permits);
}

static int add_permits(struct shmcoord_sem *sem, const void *context)
{
	const int64_t *delta = context;

	return status_of(shmcoord_sem_add_permits(sem, (int32_t)*delta));
}

/* The library would drop them, and jobs would get numbers that stand for nothing. */
static int require_no_labels(const char *name)
{
	struct shmcoord_snapshot *snapshot = NULL;
	struct shmcoord *segment = NULL;
	int status = segment_open(0, &segment);

	if (status == STATUS_DONE && shmcoord_inspect(segment, name, &snapshot) == 0 &&
	    snapshot->objects[0]->label_count > 0)
		status = fail("'%s' has labelled slots; change them with 'sem set --slots'", name);
	shmcoord_snapshot_free(snapshot);
	return status;
}

static int sem_add(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	int64_t delta = 0;
	int status = parse_number("N", arguments->operand[1], -SHMCOORD_PERMITS_MAX,
				  SHMCOORD_PERMITS_MAX, &delta);

	if (status == STATUS_DONE)
		status = require_no_labels(name);
	return status ? status : with_sem(name, 0, add_permits, &delta);
}

static int print_permit(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	char label[SHMCOORD_LABEL_SIZE];
	uint32_t slot = 0;

	if (!chosen.json) {
		puts(id_text(id).text);
		return STATUS_DONE;
	}
	int status = status_of(shmcoord_sem_slot(sem, id, &slot));
	if (status == STATUS_DONE)
		status = status_of(shmcoord_sem_label(sem, id, label));
	if (status == STATUS_DONE)
		json_print(json_pack("{so so so}", "id", json_id(id), "slot", json_count(slot),
				     "label", json_text(label)));
	return status;
}

static int acquire_permits(struct shmcoord_sem *sem, const void *unused)
{
	uint32_t count = (uint32_t)chosen.count;
	struct shmcoord_id *ids = allocated(calloc(count, sizeof(*ids)));
	int status = status_of(shmcoord_sem_suggest_permits(sem, 0));

	(void)unused;
	if (status == STATUS_DONE)
		status = status_of(
			shmcoord_sem_acquire_many(sem, count, chosen.wait, chosen.lease,
						  SHMCOORD_DETACHED | SHMCOORD_WITHIN_LIMIT, ids));
	if (status == STATUS_DONE) {
		/* Nobody could release a permit whose id went nowhere. */
		signal(SIGPIPE, SIG_IGN);
		for (uint32_t i = 0; i < count && status == STATUS_DONE; i++)
			status = print_permit(sem, &ids[i]);
		if (status == STATUS_DONE)
			status = output_flush();
		if (status != STATUS_DONE)
			shmcoord_sem_release_many(sem, count, ids);
	}
	free(ids);
	return status;
}

static int require_lease(void)
{
	if (!chosen.lease)
		return usage_error("--lease is missing: nothing else ends a forgotten permit");
	return STATUS_DONE;
}

static int sem_acquire(const struct arguments *arguments)
{
	int status = require_lease();

	return status ? status : with_sem(arguments->operand[0], 0, acquire_permits, NULL);
}

static int with_permit(const struct arguments *arguments,
		       int (*action)(struct shmcoord_sem *sem, const void *id))
{
	struct shmcoord_id id;
	int status = parse_id(arguments->operand[1], &id);

	return status ? status : with_sem(arguments->operand[0], SHMCOORD_EXISTING, action, &id);
}

static int renew_permit(struct shmcoord_sem *sem, const void *id)
{
	return status_of(shmcoord_sem_renew(sem, id, chosen.lease));
}

static int sem_renew(const struct arguments *arguments)
{
	int status = require_lease();

	return status ? status : with_permit(arguments, renew_permit);
}

static int release_permit(struct shmcoord_sem *sem, const void *id)
{
	return status_of(shmcoord_sem_release(sem, id));
}

static int sem_release(const struct arguments *arguments)
{
	return with_permit(arguments, release_permit);
}

static int revoke_permit(struct shmcoord_sem *sem, const void *id)
{
	return status_of(shmcoord_sem_revoke(sem, id, chosen.force ? SHMCOORD_FORCE : 0));
}

/* `slot` is what its holder sees in SHMCOORD_SLOT, or else the id. */
static int find_permit(const char *name, const char *slot, struct shmcoord_id *out)
{
	struct shmcoord_snapshot *snapshot = NULL;
	int status = snapshot_take(SHMCOORD_EXISTING, name, &snapshot);

	if (status != STATUS_DONE)
		return status;
	const struct shmcoord_object_info *object = snapshot->objects[0];
	size_t i = 0;
	while (i < object->holder_count && strcmp(slot_text(object->holders[i]).text, slot) != 0)
		i++;
	if (i < object->holder_count)
		*out = object->holders[i]->id;
	else if (shmcoord_id_parse(slot, out) < 0)
		status = fail("nobody holds a slot '%s' of '%s', nor is that a permit's id", slot,
			      name);
	shmcoord_snapshot_free(snapshot);
	return status;
}

static int sem_revoke(const struct arguments *arguments)
{
	const char *name = arguments->operand[0];
	struct shmcoord_id id;
	int status = find_permit(name, arguments->operand[1], &id);

	return status ? status : with_sem(name, SHMCOORD_EXISTING, revoke_permit, &id);
}

#define OPTION_PERMIT_LEASE                                                                        \
	OPTION_LEASE("lease", 0, "D", &chosen.lease, "the permit ends after D (required)")

static const struct command set_command = {
	.name = "set",
	.summary = "set the limit",
	.details = "Nobody is evicted. After a shrink, nothing is granted until fewer than the\n"
		   "limit are held. The holder of a label that is left out keeps it to the end.\n",
	.operands = {"NAME", "[N]"},
	.options =
		(const struct command_option[]){
			OPTION_TEXT("slots", 0, "A,B,C", &chosen.slots,
				    "instead of N: one permit for each label, such as a GPU"),
			OPTION_END,
		},
	.run = sem_set,
};

static const struct command add_command = {
	.name = "add",
	.summary = "raise the limit by N, or lower it by -N",
	.operands = {"NAME", "N"},
	.run = sem_add,
};

static const struct command acquire_command = {
	.name = "acquire",
	.summary = "take a permit that outlives this command, and print its id",
	.operands = {"NAME"},
	.options =
		(const struct command_option[]){
			OPTION_PERMIT_LEASE,
			OPTION_WAIT(&chosen.wait),
			OPTION_NUMBER("count", 'n', "COUNT", &chosen.count, 1, SHMCOORD_PERMITS_MAX,
				      "take COUNT permits, all or none"),
			OPTION_JSON(&chosen.json),
			OPTION_END,
		},
	.run = sem_acquire,
};

static const struct command renew_command = {
	.name = "renew",
	.summary = "give a permit a new lease, from now",
	.operands = {"NAME", "ID"},
	.options = (const struct command_option[]){OPTION_PERMIT_LEASE, OPTION_END},
	.run = sem_renew,
};

static const struct command release_command = {
	.name = "release",
	.summary = "give back a permit from 'sem acquire'",
	.operands = {"NAME", "ID"},
	.run = sem_release,
};

static const struct command revoke_command = {
	.name = "revoke",
	.summary = "ask for a permit back, whoever holds it",
	.details = "SLOT is a slot's label or number, or a permit's id. A 'run' that holds it\n"
		   "stops its command first, and only then is the slot granted again.\n",
	.operands = {"NAME", "SLOT"},
	.options =
		(const struct command_option[]){
			OPTION_FLAG("force", 'f', &chosen.force,
				    "take it at once, while its holder may still be at work"),
			OPTION_END,
		},
	.run = sem_revoke,
};

const struct command sem_command = {
	.name = "sem",
	.summary = "set a semaphore's limit; take and return permits",
	.subcommands = (const struct command *const[]){&set_command, &add_command, &acquire_command,
						       &renew_command, &release_command,
						       &revoke_command, NULL},
};
