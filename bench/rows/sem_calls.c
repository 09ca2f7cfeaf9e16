/* SPDX-License-Identifier: MIT */
/* The semaphore's other calls, each at two sizes. */
#include "rows/holds.h"
#include "trial/timing.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* A semaphore of the trial's size, with half of its permits held. */
struct half_held {
	struct shmcoord_sem *sem;
	int32_t permits, held;
	struct shmcoord_id *ids;
	const struct shmcoord_id *last;
};

static struct half_held half_held(const struct bench_trial *trial)
{
	struct half_held it = {.permits = (int32_t)trial->size, .held = (int32_t)trial->size / 2};

	it.sem = bench_sem(bench_segment(), "s", it.permits);
	it.ids = bench_take_permits(it.sem, it.held);
	it.last = &it.ids[it.held - 1];
	return it;
}

static void try_when_full(struct bench_trial *trial)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", trial->size);
	struct shmcoord_id id;

	bench_take_permits(sem, trial->size);
	BENCH_TIMED (trial)
		BENCH_CHECK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id) == -ETIMEDOUT);
}

static void churn(struct bench_trial *trial)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", trial->size);
	struct shmcoord_id *ids = bench_take_permits(sem, trial->size);

	BENCH_TIMED (trial) {
		uint32_t half = (uint32_t)trial->size / 2;
		struct shmcoord_id *low = &ids[bench_random(half)],
				   *high = &ids[half + bench_random(half)];

		/* Two at a time, so that remembering the last release does not find both. */
		BENCH_OK(shmcoord_sem_release(sem, low));
		BENCH_OK(shmcoord_sem_release(sem, high));
		BENCH_OK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, low));
		BENCH_OK(shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, high));
	}
}

static void time_many(struct bench_trial *trial, struct shmcoord_sem *sem, uint32_t count,
		      unsigned flags)
{
	struct shmcoord_id *ids = bench_shared(count * sizeof(*ids));

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_acquire_many(sem, count, 0, BENCH_LEASE, flags, ids));
		BENCH_OK(shmcoord_sem_release_many(sem, count, ids));
	}
}

static void many(struct bench_trial *trial)
{
	time_many(trial, bench_sem(bench_segment(), "s", trial->size), (uint32_t)trial->size, 0);
}

static void few(struct bench_trial *trial)
{
	time_many(trial, half_held(trial).sem, 4, 0);
}

static void detached(struct bench_trial *trial)
{
	time_many(trial, half_held(trial).sem, 1, SHMCOORD_DETACHED);
}

static void renew(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);

	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_sem_renew(it.sem, it.last, BENCH_LEASE));
}

static void lease_left(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);
	int64_t lease = SHMCOORD_SEC(86400), left;

	BENCH_OK(shmcoord_sem_renew(it.sem, it.last, lease));
	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_lease_left(it.sem, it.last, &left));
		BENCH_CHECK(left > 0 && left <= lease);
	}
}

static void slot(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);
	uint32_t number;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_slot(it.sem, it.last, &number));
		BENCH_CHECK(number < trial->size);
	}
}

static void wanted(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);

	BENCH_OK(shmcoord_sem_revoke(it.sem, it.last, 0));
	BENCH_TIMED (trial)
		BENCH_CHECK(shmcoord_sem_wanted(it.sem, it.last) == 1);
}

static void revoke_by_force(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);
	struct shmcoord_id id;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_acquire(it.sem, 0, SHMCOORD_FOREVER, &id));
		BENCH_OK(shmcoord_sem_revoke(it.sem, &id, SHMCOORD_FORCE));
	}
}

static void permits(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);
	int32_t count;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_permits(it.sem, &count));
		BENCH_CHECK(count == it.permits);
	}
}

static void held(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);
	int32_t count;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_held(it.sem, &count));
		BENCH_CHECK(count == it.held);
	}
}

static void available(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);
	int32_t count;

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_available(it.sem, &count));
		BENCH_CHECK(count == it.permits - it.held);
	}
}

static void set_permits(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_set_permits(it.sem, it.held / 2));
		BENCH_OK(shmcoord_sem_set_permits(it.sem, it.permits));
	}
}

static void add_permits(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);

	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_add_permits(it.sem, -1));
		BENCH_OK(shmcoord_sem_add_permits(it.sem, 1));
	}
}

static void try_set_permits(struct bench_trial *trial)
{
	struct half_held it = half_held(trial);

	BENCH_TIMED (trial)
		BENCH_CHECK(shmcoord_sem_try_set_permits(it.sem, 1) == -EEXIST);
}

static void suggest_permits(struct bench_trial *trial)
{
	struct shmcoord_sem *sem;

	BENCH_OK(shmcoord_sem_open(bench_segment(), "s", 0, &sem));
	BENCH_OK(shmcoord_sem_suggest_permits(sem, (int32_t)trial->size));
	bench_take_permits(sem, trial->size / 2);
	BENCH_TIMED (trial)
		BENCH_OK(shmcoord_sem_suggest_permits(sem, (int32_t)trial->size));
}

static const char *const *make_labels(int64_t count)
{
	static char text[SHMCOORD_LABELS_MAX][SHMCOORD_LABEL_SIZE];
	static const char *labels[SHMCOORD_LABELS_MAX];

	for (int i = 0; i < count; i++) {
		snprintf(text[i], sizeof(text[i]), "gpu%d", i);
		labels[i] = text[i];
	}
	return labels;
}

static void set_labels(struct bench_trial *trial)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", 1);
	const char *const *labels = make_labels(trial->size + 1);
	size_t first = 0;

	BENCH_TIMED (trial) {
		first = !first;
		BENCH_OK(shmcoord_sem_set_labels(sem, (uint32_t)trial->size, labels + first));
	}
}

static void label(struct bench_trial *trial)
{
	struct shmcoord_sem *sem = bench_sem(bench_segment(), "s", 1);
	char text[SHMCOORD_LABEL_SIZE];
	const struct shmcoord_id *last;

	BENCH_OK(shmcoord_sem_set_labels(sem, (uint32_t)trial->size, make_labels(trial->size)));
	last = bench_take_permits(sem, trial->size) + trial->size - 1;
	BENCH_TIMED (trial) {
		BENCH_OK(shmcoord_sem_label(sem, last, text));
		BENCH_CHECK(strncmp(text, "gpu", 3) == 0);
	}
}

static void id_text(struct bench_trial *trial)
{
	const struct shmcoord_id *id = bench_take_permits(bench_sem(bench_segment(), "s", 1), 1);
	char text[SHMCOORD_ID_TEXT_SIZE];
	struct shmcoord_id parsed;

	BENCH_TIMED (trial) {
		shmcoord_id_format(id, text);
		BENCH_OK(shmcoord_id_parse(text, &parsed));
		BENCH_CHECK(memcmp(id, &parsed, sizeof(parsed)) == 0);
	}
}

#define BY_PERMITS(function, growth) BENCH_GROWTH(function, 1000, 10000, "permits", growth)

/* A call that must find out whether each holder is alive and in its lease may be linear. */
const struct bench_row bench_sem_call_rows[] = {
	{"sem/try-full", "try to acquire when all permits are held",
	 BY_PERMITS(try_when_full, BENCH_LINEAR)},
	{"sem/churn", "release two of all the permits at random, and acquire two",
	 BY_PERMITS(churn, BENCH_FLAT)},
	{"sem/many", "acquire and release all the permits at once",
	 BENCH_GROWTH(many, 100, 1000, "permits", BENCH_LINEAR)},
	{"sem/few", "acquire and release 4 permits at once", BY_PERMITS(few, BENCH_FLAT)},
	{"sem/detached", "acquire and release a detached permit", BY_PERMITS(detached, BENCH_FLAT)},
	{"sem/renew", "renew a lease", BY_PERMITS(renew, BENCH_FLAT)},
	{"sem/lease-left", "get the time left of a lease", BY_PERMITS(lease_left, BENCH_FLAT)},
	{"sem/slot", "get a permit's slot", BY_PERMITS(slot, BENCH_FLAT)},
	{"sem/wanted", "tell whether a permit has been asked back", BY_PERMITS(wanted, BENCH_FLAT)},
	{"sem/revoke", "acquire a permit, and revoke it by force",
	 BY_PERMITS(revoke_by_force, BENCH_FLAT)},
	{"sem/permits", "get the limit", BY_PERMITS(permits, BENCH_FLAT)},
	{"sem/held", "count the permits that are held", BY_PERMITS(held, BENCH_LINEAR)},
	{"sem/available", "count the permits that are not held",
	 BY_PERMITS(available, BENCH_LINEAR)},
	{"sem/set", "set the limit below the number held, and back",
	 BY_PERMITS(set_permits, BENCH_FLAT)},
	{"sem/add", "lower the limit by one, and raise it", BY_PERMITS(add_permits, BENCH_FLAT)},
	{"sem/try-set", "try to set a limit that is set", BY_PERMITS(try_set_permits, BENCH_FLAT)},
	{"sem/suggest", "propose the limit that is in use",
	 BY_PERMITS(suggest_permits, BENCH_FLAT)},
	{"sem/set-labels", "set a list of labels in which one is new",
	 BENCH_GROWTH(set_labels, 100, 1000, "labels", BENCH_LINEAR)},
	{"sem/label", "get a permit's label", BENCH_GROWTH(label, 100, 1000, "labels", BENCH_FLAT)},
	{"sem/id-text", "write an id as text, and read it", .time_scale = 0.1,
	 .sides = {{"shmcoord", .run = id_text}}},
	{0},
};
