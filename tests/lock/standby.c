/* SPDX-License-Identifier: MIT */
/* An active and a standby worker write to a fenced store, under random SIGSTOP and SIGKILL. */
#include <stdatomic.h>

#include "lockers.h"

#define ROUNDS 150
#define GRANTS_MAX 100000
#define TTL SHMCOORD_MS(10)

/*
 * The store accepts a write unless it has seen a larger token, which is all that a real one
 * can do. Beside it, the order of the grants is recorded without looking at their tokens.
 */
static struct store {
	_Atomic uint64_t fence;
	_Atomic uint64_t accepted;
	_Atomic uint64_t refused;
	_Atomic uint64_t turns;       /* each run takes a number as it begins */
	_Atomic uint64_t latest_turn; /* the highest of a run that has written */
	_Atomic int writer;
	_Atomic uint64_t tokens[GRANTS_MAX]; /* by turn */
} * store;

static void raise_to(_Atomic uint64_t *word, uint64_t value)
{
	uint64_t seen = *word;

	while (seen < value && !atomic_compare_exchange_weak(word, &seen, value))
		;
}

static bool write_fenced(uint64_t token, uint64_t turn)
{
	const uint64_t latest_turn = store->latest_turn;

	raise_to(&store->fence, token);
	if (store->fence != token) {
		store->refused++;
		return false;
	}
	/* A stale token was accepted if a later holder had written before this write began. */
	require(latest_turn <= turn);
	raise_to(&store->latest_turn, turn);
	store->accepted++;
	return true;
}

static int keep_writing(struct shmcoord_worker *worker, uint64_t token, void *self)
{
	/* If the lock is still ours afterwards, the turn was taken while we held it. */
	const uint64_t turn = ++store->turns;

	require(turn < GRANTS_MAX);
	while (shmcoord_worker_check(worker) == 0) {
		store->tokens[turn] = token;
		/* As careless work does, it lets time pass between asking and writing. */
		sleep_until(now() + TTL / 50);
		if (write_fenced(token, turn))
			store->writer = *(int *)self;
		else
			require_equal(shmcoord_worker_check(worker), -ESTALE);
	}
	return 0;
}

static void serve(void *self)
{
	const struct shmcoord_worker_options options = {.ttl = TTL, .restart_delay = TTL / 10};

	require_ok(
		shmcoord_worker_start(make_worker(open_segment(0), options, keep_writing, self)));
	linger();
}

static void await_write_by(int who)
{
	store->writer = -1;
	await(store->writer == who);
}

TEST(no_stale_token_is_accepted)
{
	struct generator generator = generator_start(0);
	struct shmcoord *segment = open_segment(SHMCOORD_NO_THREAD);
	int names[] = {0, 1};
	struct child *pair[2];

	open_lock(segment, NAME);
	store = shared_memory(sizeof(*store));
	for (int i = 0; i < 2; i++)
		pair[i] = child_start(serve, &names[i]);
	for (int round = 0; round < ROUNDS; round++) {
		const int victim = (int)random_below(&generator, 2);
		const uint32_t fate = random_below(&generator, 4);

		sleep_until(now() + random_below(&generator, TTL / 4));
		if (fate != 0)
			child_stop(pair[victim]);
		if (fate <= 1)
			child_kill(pair[victim]);
		if (fate == 2)
			sleep_until(now() + random_below(&generator, TTL * 3 / 2));
		else
			await_write_by(1 - victim);
		if (fate <= 1)
			pair[victim] = child_start(serve, &names[victim]);
		else
			child_resume(pair[victim]);
	}
	for (int i = 0; i < 2; i++)
		child_kill(pair[i]);

	uint64_t last = 0;
	for (uint64_t turn = 1; turn <= store->turns; turn++) {
		require(store->tokens[turn] == 0 || store->tokens[turn] > last);
		last = store->tokens[turn] ? store->tokens[turn] : last;
	}
	print_message("%lu turns, %lu writes accepted, %lu refused\n", store->turns,
		      store->accepted, store->refused);
	/* Else the store was never put to the test. */
	require(store->refused > 0);
	require_sound(segment);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(no_stale_token_is_accepted),
	};

	return RUN_TESTS(tests);
}
