/* SPDX-License-Identifier: MIT */
/* Segments as a power cut leaves them, with sectors of different ages, and damaged ones. */
#include "records.h"

#define RING (1 << 16)
#define SECTOR 512
#define AGES 4
#define ROUNDS 60
/* Where a segment's header has the id of its boot. */
#define BOOT_OFFSET 40

static char *images[AGES]; /* the first was synced */
static int64_t synced;     /* records in it */
static size_t image_size;

static const struct shmcoord_options small = {.max_size = SHMCOORD_SIZE_MIN};

static void take_images(struct generator *random, int records_between)
{
	struct shmcoord *segment = open_segment_at(test_segment(), small);
	struct shmcoord_journal *journal = make_journal(segment, "log", (settings){.bytes = RING});

	for (int age = 0; age < AGES; age++) {
		for (int i = 0; i < (age ? records_between : 50); i++)
			append_numbered(
				journal, 1,
				random_below(random, random_below(random, 30) ? 200 : 5000));
		if (age == 0)
			synced = newest_of(journal) + 1;
		images[age] = read_file(test_segment());
	}
	image_size = file_size(test_segment());
	undo_now(journal);
	undo_now(segment);
}

/* Returns how many records it has, and sets `old` to how many of the synced ones. */
static int64_t read_back(struct shmcoord *segment, int64_t *old)
{
	struct shmcoord_journal *journal = open_log(segment);
	struct shmcoord_reader *reader = open_reader(journal, 0);
	struct shmcoord_record record;
	const int64_t total = drain(reader);

	require_equal(total + shmcoord_reader_lost(reader), newest_of(journal) + 1);
	require_range(newest_of(journal) + 1, synced, INT64_MAX);
	reader = open_reader(journal, 0);
	for (*old = 0; shmcoord_reader_read(reader, 0, 1, 0, &record) == 1;)
		*old += record.seq < synced;
	require_sound(segment);
	return total;
}

/* Returns whether any record was lost in the middle. */
static bool cut_power(struct generator *random, bool overwritten)
{
	const size_t grain = random_below(random, 2) ? SECTOR : 4096;
	const uint32_t rarity = 2 + random_below(random, 20);
	char *mixed = test_memory(image_size);
	int64_t old[2];

	for (size_t at = 0; at < image_size; at += grain)
		memcpy(mixed + at,
		       images[random_below(random, rarity) ? AGES - 1
							   : random_below(random, AGES)] +
			       at,
		       grain);
	mixed[BOOT_OFFSET] ^= 1;
	write_file(test_file("cut"), mixed, image_size);
	const int64_t seen =
		read_back(open_segment_at(test_file("cut"),
					  (struct shmcoord_options){.flags = SHMCOORD_READ_ONLY}),
			  &old[0]);
	struct shmcoord *segment = open_segment_at(test_file("cut"), small);
	require_equal(read_back(segment, &old[1]), seen);
	require_equal(old[1], old[0]);
	require(overwritten || old[0] == synced);

	struct shmcoord_journal *journal = open_log(segment);
	const bool gaps = seen < newest_of(journal) + 1 - oldest_of(journal);
	require_range(shmcoord_object_copy(segment, "log", segment, "copy", 0), 0, 1);
	require_equal(drain(open_reader(make_journal(segment, "copy", (settings){0}), 0)), seen);
	struct shmcoord_reader *reader = open_reader(journal, SHMCOORD_NEXT);
	for (int i = 0; i < 8; i++) {
		append_numbered(journal, 20, 500);
		require_equal(drain(reader), 20);
	}
	require_sound(segment);
	return gaps;
}

static void cut_power_often(int records_between, bool overwritten)
{
	int with_gaps = 0;

	for (uint32_t round = 0; round < ROUNDS; round++) {
		fixture_reset();
		struct generator random = generator_start(round);
		take_images(&random, records_between);
		with_gaps += cut_power(&random, overwritten);
	}
	require_range(with_gaps, ROUNDS / 10, ROUNDS);
}

TEST(what_was_synced_survives_and_the_rest_is_whole_or_lost)
{
	cut_power_often(30, false);
}

TEST(records_of_other_laps_are_never_misread)
{
	cut_power_often(250, true);
}

/* Returns whether the damage was noticed. */
static bool use_damaged(void)
{
	struct shmcoord *segment = open_segment_at(test_file("damaged"), small);
	struct shmcoord_journal *journal = open_log(segment);
	struct shmcoord_reader *reader = NULL;
	struct shmcoord_record records[16];
	const bool noticed = shmcoord_check(segment, NULL, NULL) == -EUCLEAN;
	int result = shmcoord_reader_open(journal, 0, SHMCOORD_OLDEST, NULL, &reader);

	while (result >= 0 && (result = shmcoord_reader_read(reader, 0, 16, 0, records)) > 0)
		for (int i = 0; i < result && !noticed; i++)
			require_whole(&records[i]);
	shmcoord_reader_close(reader);
	require(result == 0 || (result == -EUCLEAN && noticed));
	for (int i = 0; i < 100; i++) {
		const int64_t seq = shmcoord_journal_append(journal, 0, 0, images[0], 1000, 0);

		require(seq >= 0 || (seq == -EUCLEAN && noticed));
	}
	return noticed;
}

/* The partition's control words are in the page before its ring, and its marks in the one after. */
TEST(damage_is_found_and_never_crashes_or_hangs)
{
	int noticed = 0;

	for (uint32_t round = 0; round < 4 * ROUNDS; round++) {
		fixture_reset();
		struct generator random = generator_start(round);
		take_images(&random, 150);
		unsigned char *image = (unsigned char *)images[AGES - 1];
		/* All before the ring is the same once it has been overwritten, but for those
		 * words. */
		size_t ring = image_size - 4096;
		while (memcmp(image + ring, images[0] + ring, 4096) == 0)
			ring -= 4096;
		ring -= RING;
		const size_t places[] = {ring - 4096 + 256 + random_below(&random, 16),
					 ring - 4096 + 320 + random_below(&random, 8),
					 ring + RING + random_below(&random, 256),
					 ring + random_below(&random, RING)};
		image[places[round % 4]] ^= (unsigned char)(1U << random_below(&random, 8));
		for (int i = 0; round % 8 == 7 && i < 200; i++)
			image[ring + random_below(&random, RING)] ^= 1;
		write_file(test_file("damaged"), image, image_size);
		noticed += use_damaged();
	}
	require_range(noticed, 3 * ROUNDS, 4 * ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(what_was_synced_survives_and_the_rest_is_whole_or_lost),
		ENTRY(records_of_other_laps_are_never_misread),
		ENTRY(damage_is_found_and_never_crashes_or_hangs),
	};

	return RUN_TESTS(tests);
}
