/* SPDX-License-Identifier: MIT */
/* Random calls against a simple model, and threads that race. */
#include <pthread.h>
#include <stdatomic.h>

#include "lockers.h"

#define LOCKS 3
#define LOCKERS 4
#define STEPS 20000
#define RACES 5000

struct model {
	struct shmcoord_lock *lock;
	enum {
		FREE,
		HELD,
		LAPSED
	} state;
	const char *last;
	uint64_t token;
	uint64_t grants;
	bool tied;
};

static const char *ids[LOCKERS];
static uint64_t highest;

static void make_ids(void)
{
	ids[0] = "a";
	ids[1] = long_id(63, 'b');
	ids[2] = long_id(64, 'c');
	ids[3] = long_id(SHMCOORD_LOCKER_MAX, 'd');
}

static void start_ttl(struct model *model, int64_t ttl)
{
	model->state = ttl == BRIEF_TTL ? LAPSED : HELD;
	if (ttl == BRIEF_TTL)
		for (const int64_t end = now() + DEADLINE_GRAIN; now() <= end;)
			;
}

static void acquire(struct model *model, const char *id, int64_t ttl, bool tied)
{
	uint64_t token = 0;
	const int result = (tied ? shmcoord_lock_acquire_tied
				 : shmcoord_lock_acquire)(model->lock, id, 0, ttl, &token);

	require_equal(result, model->state == HELD && model->last != id ? -ETIMEDOUT : 0);
	if (result < 0)
		return;
	if (model->state != HELD) {
		require(token > highest);
		model->token = highest = token;
		model->last = id;
	}
	model->grants += model->state != HELD || (tied && !model->tied);
	model->tied = tied;
	require_equal(token, model->token);
	start_ttl(model, ttl);
}

static void prolong(struct model *model, const char *id, int64_t ttl)
{
	const bool may = model->state != FREE && model->last == id;

	require_equal(shmcoord_lock_prolong(model->lock, id, ttl), may ? 0 : -ESTALE);
	if (may)
		start_ttl(model, ttl);
}

static void release(struct model *model, const char *id)
{
	const bool may = model->state == HELD && model->last == id;

	require_equal(shmcoord_lock_release(model->lock, id), may ? 0 : -ESTALE);
	if (may)
		model->state = FREE;
}

TEST(random_calls_agree_with_the_model)
{
	static const int64_t ttls[] = {BRIEF_TTL, LONG_TTL, SHMCOORD_FOREVER};
	static const char *const names[LOCKS] = {"x", "y", "z"};
	struct generator generator = generator_start(0);
	struct shmcoord *segment = open_segment(0);
	struct model models[LOCKS];

	make_ids();
	for (int i = 0; i < LOCKS; i++)
		models[i] = (struct model){.lock = open_lock(segment, names[i])};
	for (int step = 0; step < STEPS; step++) {
		struct model *model = &models[random_below(&generator, LOCKS)];
		const char *id = ids[random_below(&generator, LOCKERS)];
		const int64_t ttl = ttls[random_below(&generator, COUNT_OF(ttls))];
		const uint32_t call = random_below(&generator, 7);

		if (call < 2)
			acquire(model, id, ttl, call == 1);
		else if (call < 4)
			prolong(model, id, ttl);
		else if (call < 6)
			release(model, id);
		else
			require_ok(shmcoord_tick(segment));
		const bool held = model->state == HELD;
		require_owner(model->lock, held ? model->last : "", held ? model->token : 0);
	}
	for (int i = 0; i < LOCKS; i++)
		require_equal(inspect_object(segment, names[i])->counters->grants,
			      models[i].grants);
	require_sound(segment);
}

static struct shmcoord_lock *raced;
static uint64_t guarded_token; /* plain, so that ThreadSanitizer checks the lock's ordering */
static _Atomic int finished;

static void *race(void *id)
{
	for (int i = 0; i < RACES; i++) {
		uint64_t token = 0;

		require_ok(shmcoord_lock_acquire(raced, *(const char **)id, PATIENCE, LONG_TTL,
						 &token));
		require(token > guarded_token);
		guarded_token = token;
		require_owner(raced, *(const char **)id, token);
		require_ok(shmcoord_lock_release(raced, *(const char **)id));
	}
	finished++;
	return NULL;
}

TEST(racing_threads_take_turns_and_no_id_is_seen_torn)
{
	struct shmcoord *segment = open_segment(0);
	pthread_t threads[LOCKERS];
	struct owner last = {.token = 0};

	make_ids();
	raced = open_lock(segment, NAME);
	for (int i = 0; i < LOCKERS; i++)
		require_ok(pthread_create(&threads[i], NULL, race, (void *)&ids[i]));
	while (finished < LOCKERS) {
		const struct owner owner = owner_of(raced);
		bool known = owner.token == 0;

		for (int i = 0; i < LOCKERS; i++)
			known |= strcmp(owner.locker, ids[i]) == 0;
		require(known);
		if (owner.token == 0)
			continue;
		require(owner.token > last.token ||
			(owner.token == last.token && strcmp(owner.locker, last.locker) == 0));
		last = owner;
	}
	for (int i = 0; i < LOCKERS; i++)
		require_ok(pthread_join(threads[i], NULL));
	require_equal(inspect_object(segment, NAME)->counters->grants, LOCKERS * RACES);
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(random_calls_agree_with_the_model),
		ENTRY(racing_threads_take_turns_and_no_id_is_seen_torn),
	};

	return RUN_TESTS(tests);
}
