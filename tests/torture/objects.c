/* SPDX-License-Identifier: MIT */
/*
 * Objects that come and go. Everybody creates, uses, renames, copies and deletes a few scratch
 * names. Each seat also keeps a pet, a semaphore that it renames to and fro: whenever the seat's
 * last process died, the pet has exactly one of its two names.
 */
#include <stdio.h>

#include "torture.h"

/* What a race for a scratch name, or a stopped process, can cause. */
#define RACED -ENOENT, -EEXIST, -EBUSY, -EIDRM, -ETIMEDOUT, -ESTALE

static const char *const scratch[] = {"a", "b", "c", "a scratch object with a much longer name"};

static const char *any_name(struct actor *actor)
{
	return scratch[below(actor, COUNT_OF(scratch))];
}

static void use_sem(struct actor *actor, const char *name)
{
	const int32_t limit = 1 + (int32_t)below(actor, 500);
	struct shmcoord_sem *sem;
	struct shmcoord_id id;

	if (TRY(actor, shmcoord_sem_open(actor->segment, name, 0, &sem), RACED) < 0)
		return;
	TRY(actor, shmcoord_sem_set_permits(sem, limit), RACED);
	const int64_t wait = bounded_wait(actor);

	if (TRY(actor, shmcoord_sem_acquire(sem, wait, short_lease(actor), &id), RACED) == 0) {
		linger(actor);
		TRY(actor, shmcoord_sem_release(sem, &id), RACED);
	}
	MUST(actor, (shmcoord_sem_close(sem), 0));
}

static void use_mutex(struct actor *actor, const char *name)
{
	struct shmcoord_mutex *mutex;

	if (TRY(actor, shmcoord_mutex_open(actor->segment, name, 0, &mutex), RACED) < 0)
		return;
	const int64_t wait = any_wait(actor);

	if (TRY(actor, shmcoord_mutex_acquire(mutex, wait), RACED) >= 0) {
		linger(actor);
		TRY(actor, shmcoord_mutex_release(mutex), -EIDRM);
	}
	MUST(actor, (shmcoord_mutex_close(mutex), 0));
}

static void use_lock(struct actor *actor, const char *name)
{
	struct shmcoord_lock *lock;

	if (TRY(actor, shmcoord_lock_open(actor->segment, name, 0, &lock), RACED) < 0)
		return;
	const int64_t wait = any_wait(actor);

	if (TRY(actor, shmcoord_lock_acquire(lock, NULL, wait, short_lease(actor), NULL), RACED) ==
	    0) {
		linger(actor);
		TRY(actor, shmcoord_lock_release(lock, NULL), RACED);
	}
	MUST(actor, (shmcoord_lock_close(lock), 0));
}

static void use_journal(struct actor *actor, const char *name)
{
	const struct shmcoord_journal_options options = {.size = sizeof(options), .bytes = 1};
	struct shmcoord_journal *journal;

	if (TRY(actor, shmcoord_journal_open(actor->segment, name, 0, &options, &journal), RACED) <
	    0)
		return;
	linger(actor);
	TRY(actor, shmcoord_journal_append(journal, 0, 0, &options, sizeof(options), 0), RACED);
	MUST(actor, (shmcoord_journal_close(journal), 0));
}

static void use_wheel(struct actor *actor, const char *name)
{
	const struct shmcoord_wheel_options options = {
		.size = sizeof(options), .slots = 64, .max_errors = 1, .max_pending = 16};
	struct shmcoord_wheel *wheel;

	if (TRY(actor, shmcoord_wheel_open(actor->segment, name, 0, &options, &wheel), RACED) < 0)
		return;
	linger(actor);
	TRY(actor, shmcoord_wheel_add(wheel, 0, "nobody's", NULL, 0, NULL), RACED, -ENOSPC);
	MUST(actor, (shmcoord_wheel_close(wheel), 0));
}

static void change_name(struct actor *actor, const char *name)
{
	static const unsigned flags[] = {0, SHMCOORD_REPLACE, SHMCOORD_REPLACE | SHMCOORD_FORCE};
	const unsigned chosen = flags[below(actor, COUNT_OF(flags))];
	const char *other = any_name(actor);

	if (other == name)
		return;
	if (one_in(actor, 2))
		TRY(actor, shmcoord_object_rename(actor->segment, name, other, chosen), RACED);
	else
		TRY(actor, shmcoord_object_copy(actor->segment, name, NULL, other, chosen), RACED);
}

static void end_object(struct actor *actor, const char *name)
{
	const unsigned flags = one_in(actor, 2) ? SHMCOORD_IF_UNUSED : 0;

	if (one_in(actor, 4))
		TRY(actor, shmcoord_object_expire(actor->segment, name, short_lease(actor), 0),
		    RACED);
	else
		TRY(actor, shmcoord_object_delete(actor->segment, name, flags), RACED);
}

struct pet {
	char names[2][16];
};

static struct pet pet_of(uint32_t seat)
{
	struct pet pet;

	snprintf(pet.names[0], sizeof(pet.names[0]), "to %u", seat);
	snprintf(pet.names[1], sizeof(pet.names[1]), "fro %u", seat);
	return pet;
}

static void rename_pet(struct actor *actor, uint32_t seat)
{
	const struct pet pet = pet_of(seat);
	const bool to = MUST(actor, shmcoord_object_exists(actor->segment, pet.names[0]));
	const bool fro = MUST(actor, shmcoord_object_exists(actor->segment, pet.names[1]));

	REQUIRE(to != fro, "objects: a renamed one has %s", to ? "two names" : "no name");
	TRY(actor, shmcoord_object_rename(actor->segment, pet.names[fro], pet.names[to], 0),
	    -ETIMEDOUT);
}

static void create_pets(struct actor *actor)
{
	for (uint32_t seat = 0; seat < SEATS; seat++)
		use_sem(actor, pet_of(seat).names[0]);
}

static void use_objects(struct actor *actor)
{
	static void (*const uses[])(struct actor *, const char *) = {
		use_sem,   use_mutex,   use_lock,   use_journal,
		use_wheel, change_name, end_object, end_object,
	};

	if (actor->thread == 0 && one_in(actor, 8))
		rename_pet(actor, actor->seat);
	else
		uses[below(actor, COUNT_OF(uses))](actor, any_name(actor));
}

static void audit_objects(struct actor *actor)
{
	for (uint32_t seat = 0; seat < SEATS; seat++)
		rename_pet(actor, seat);
	for (size_t i = 0; i < COUNT_OF(scratch); i++)
		TRY(actor, shmcoord_object_delete(actor->segment, scratch[i], 0), -ENOENT);
}

const struct activity objects_activity = {"objects", create_pets, use_objects, audit_objects};
