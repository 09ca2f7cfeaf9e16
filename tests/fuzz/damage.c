/* SPDX-License-Identifier: MIT */
/* The fuzzers' trials without libFuzzer: the damage that has found faults, and a sample of more. */
#include "../support/support.h"
#include "primitives/sem/permits.h"
#include "trial.h"

#define RANDOM_TRIALS 400
#define DUMP_MAX 16384

/* The offset in an object's record of a field of its kind's. */
#define BODY(type, field) (offsetof(struct sc_object, body) + offsetof(struct type, field))

/* Each is tried in every mode. */
static const struct damage known[] = {
	/* A seizure by nobody: setting the limit spun for ever. */
	{.patches = {{POOL, BODY(sc_sem, limit), 8, SC_LIMIT_SEIZED | 6}}},
};

static struct damage *latest;

static void try_noting(struct damage damage)
{
	*latest = damage;
	(void)try_damage(&damage);
}

static void run_trials(void (*trials)(void *unused))
{
	latest = shared_memory(sizeof(*latest));
	require_ok(setenv("SANDBOX_SEGMENT", test_segment(), 1));
	/* Here, so that the names in a child's damage are good here too. */
	(void)the_image();
	const int status = child_wait(child_start(trials, NULL), 0);
	if (status != 0)
		damage_print(latest);
	require_ok(status);
}

static void try_undamaged(void *unused)
{
	const struct damage altered = {.patches = {{LOG " 1", 1024, 8, 1}}};

	(void)unused;
	for (unsigned mode = 0; mode < TRIAL_MODES; mode++)
		require_ok(try_damage(&(struct damage){.mode = mode}));
	require_equal(try_damage(&altered), -EUCLEAN);
}

TEST(the_image_is_sound_until_it_is_damaged)
{
	run_trials(try_undamaged);
}

static void try_known(void *unused)
{
	(void)unused;
	for (size_t i = 0; i < COUNT_OF(known); i++)
		for (struct damage damage = known[i]; damage.mode < TRIAL_MODES; damage.mode++)
			try_noting(damage);
}

TEST(damage_that_has_found_faults)
{
	run_trials(try_known);
}

static void try_extremes(void *unused)
{
	static const char *const names[] = {POOL, LARGE, GPUS, GUARD, LEADER, LOG, RECENT, JOBS};
	static const uint64_t extremes[] = {0, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN};
	unsigned turn = 0;

	(void)unused;
	for (size_t offset = 0; offset < sizeof(struct sc_object); offset += sizeof(uint64_t)) {
		for (size_t i = 0; i < COUNT_OF(extremes); i++) {
			struct damage damage = {.mode = turn++ / 3 % TRIAL_MODES};

			for (size_t which = 0; which < COUNT_OF(names); which++)
				damage.patches[which] =
					(struct patch){names[which], offset, 8, extremes[i]};
			try_noting(damage);
		}
	}
}

TEST(every_word_of_every_record_at_its_extremes)
{
	run_trials(try_extremes);
}

static void try_random(void *unused)
{
	struct generator random = generator_start(0);
	uint8_t input[DAMAGE_INPUT_SIZE];

	(void)unused;
	for (int trial = 0; trial < RANDOM_TRIALS; trial++) {
		for (size_t i = 0; i < sizeof(input); i++)
			input[i] = (uint8_t)random_below(&random, 256);
		try_noting(damage_from(input, sizeof(input)));
	}
}

TEST(random_damage)
{
	run_trials(try_random);
}

/* Settings and counts come first in each object's dump, and the last are whole records. */
static void try_dumps(void *unused)
{
	static uint8_t dump[DUMP_MAX];
	static const uint64_t extremes[] = {UINT64_MAX, INT64_MAX};
	const size_t settings_end = 160;

	(void)unused;
	for (unsigned which = 0; which < PATCHES_MAX; which++) {
		const size_t size = sample_dump(which, dump, sizeof(dump));

		require_equal(try_restore(dump, size), 1);
		for (size_t at = 20; at + sizeof(uint64_t) < size && at < settings_end; at++) {
			uint64_t saved = 0;

			set_context("dump %u, offset %zu", which, at);
			memcpy(&saved, dump + at, sizeof(saved));
			memcpy(dump + at, &extremes[at / 4 % COUNT_OF(extremes)], sizeof(saved));
			(void)try_restore(dump, size);
			memcpy(dump + at, &saved, sizeof(saved));
		}
	}
}

TEST(a_dump_with_a_good_checksum_and_bad_fields)
{
	run_trials(try_dumps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(the_image_is_sound_until_it_is_damaged),
		ENTRY(damage_that_has_found_faults),
		ENTRY(every_word_of_every_record_at_its_extremes),
		ENTRY(random_damage),
		ENTRY(a_dump_with_a_good_checksum_and_bad_fields),
	};

	return RUN_TESTS(tests);
}
