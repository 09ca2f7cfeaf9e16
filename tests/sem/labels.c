/* SPDX-License-Identifier: MIT */
/* Permits that stand for named things. */
#include "../support/support.h"

#define LABELS(...)                                                                                \
	COUNT_OF(((const char *[]){__VA_ARGS__})), (const char *[])                                \
	{                                                                                          \
		__VA_ARGS__                                                                        \
	}

static const char *label_of(struct shmcoord_sem *sem, const struct shmcoord_id *id)
{
	char *label = test_memory(SHMCOORD_LABEL_SIZE);

	require_ok(shmcoord_sem_label(sem, id, label));
	return label;
}

/* Takes every free permit, and returns their one-letter labels in alphabetical order. */
static const char *take_all(struct shmcoord_sem *sem, struct shmcoord_id by_letter[26])
{
	char *letters = test_memory(27);
	bool taken[26] = {false};
	struct shmcoord_id id;

	while (shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id) == 0) {
		const int index = label_of(sem, &id)[0] - 'a';

		require(index >= 0 && index < 26 && !taken[index]);
		require(slot_of(sem, &id) < (uint32_t)permits_of(sem));
		taken[index] = true;
		by_letter[index] = id;
	}
	for (int i = 0; i < 26; i++)
		if (taken[i])
			letters[strlen(letters)] = (char)('a' + i);
	return letters;
}

TEST(each_label_is_granted_once)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = open_sem(segment, "gpus");
	struct shmcoord_id ids[26];

	require_ok(shmcoord_sem_set_labels(sem, LABELS("c", "a", "f")));
	require_equal(shmcoord_sem_try_set_permits(sem, 1), -EEXIST);
	require_text(take_all(sem, ids), "acf");

	const struct shmcoord_object_info *gpus = inspect_object(segment, "gpus");
	require_equal(gpus->permits, 3);
	require_equal(gpus->label_count, 3);
	for (size_t i = 0; i < 3; i++)
		require_text(gpus->holders[i]->label, label_of(sem, &gpus->holders[i]->id));
}

TEST(a_retired_label_stays_with_its_holder_and_is_not_granted_again)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = open_sem(segment, "gpus");
	struct shmcoord_id ids[26];

	require_ok(shmcoord_sem_set_labels(sem, LABELS("a", "b", "c")));
	take_all(sem, ids);
	require_ok(shmcoord_sem_set_labels(sem, LABELS("c", "b")));
	require_text(label_of(sem, &ids[0]), "a");
	require_text(label_of(sem, &ids[2]), "c");
	require_equal(inspect_object(segment, "gpus")->label_count, 2);
	require_ok(shmcoord_sem_release(sem, &ids[0]));
	require_text(take_all(sem, ids), "");
	require_ok(shmcoord_sem_release_many(sem, 2, &ids[1]));
	require_text(take_all(sem, ids), "bc");
	require_sound(segment);
}

TEST(a_label_that_returns_while_held_is_not_granted_twice)
{
	struct shmcoord_sem *sem = open_sem(open_segment(0), "gpus");
	struct shmcoord_id ids[26];

	require_ok(shmcoord_sem_set_labels(sem, LABELS("a")));
	take_all(sem, ids);
	require_ok(shmcoord_sem_set_labels(sem, LABELS("b")));
	require_ok(shmcoord_sem_set_labels(sem, LABELS("b", "c", "a")));
	require_text(take_all(sem, ids), "bc");
	require_ok(shmcoord_sem_release(sem, &ids[0]));
	require_text(take_all(sem, ids), "a");
}

TEST(setting_a_number_drops_the_labels)
{
	struct shmcoord *segment = open_segment(0);
	struct shmcoord_sem *sem = open_sem(segment, "gpus");

	require_ok(shmcoord_sem_set_labels(sem, LABELS("a", "b")));
	require_ok(shmcoord_sem_add_permits(sem, -1));
	const struct shmcoord_id id = take_permit(sem);
	require_text(label_of(sem, &id), "0");
	require_ok(shmcoord_sem_set_labels(sem, LABELS("a", "b")));
	require_ok(shmcoord_sem_set_permits(sem, 2));
	require_equal(inspect_object(segment, "gpus")->label_count, 0);
}

TEST(labels_are_not_dropped_while_a_number_could_be_held_twice)
{
	struct shmcoord_sem *sem = open_sem(open_segment(0), "gpus");

	require_ok(shmcoord_sem_set_labels(sem, LABELS("1", "2")));
	const struct shmcoord_id id = take_permit(sem);
	require_error(shmcoord_sem_set_permits(sem, 2), -EBUSY, "\"1\"");
	require_free(sem, 1);
	require_ok(shmcoord_sem_release(sem, &id));
	require_ok(shmcoord_sem_set_permits(sem, 2));
}

TEST(bad_labels_change_nothing)
{
	struct shmcoord_sem *sem = open_sem(open_segment(0), "gpus");
	char overlong[SHMCOORD_LABEL_SIZE + 1] = "";
	struct shmcoord_id ids[26];

	memset(overlong, 'x', SHMCOORD_LABEL_SIZE);
	require_ok(shmcoord_sem_set_labels(sem, LABELS("a", overlong + 1)));
	require_error(shmcoord_sem_set_labels(sem, LABELS("b", "")), -EINVAL, "label");
	require_error(shmcoord_sem_set_labels(sem, LABELS("b", overlong)), -EINVAL, "63");
	require_error(shmcoord_sem_set_labels(sem, LABELS("dup", "b", "dup")), -EINVAL, "dup");
	require_error(shmcoord_sem_set_labels(sem, LABELS("b,c")), -EINVAL, "comma");
	require_text(take_all(sem, ids), "ax");
	require_text(label_of(sem, &ids['x' - 'a']), overlong + 1);
}

TEST(labels_up_to_the_limit)
{
	struct shmcoord_sem *sem = open_sem(open_segment(0), "ports");
	static char texts[SHMCOORD_LABELS_MAX + 1][16];
	static const char *labels[SHMCOORD_LABELS_MAX + 1];

	for (int i = 0; i <= SHMCOORD_LABELS_MAX; i++) {
		(void)snprintf(texts[i], sizeof(texts[i]), "%d", 8000 + i);
		labels[i] = texts[i];
	}
	require_error(shmcoord_sem_set_labels(sem, SHMCOORD_LABELS_MAX + 1, labels), -ENOSPC,
		      "1024");
	require_ok(shmcoord_sem_set_labels(sem, SHMCOORD_LABELS_MAX, labels));
	require_ok(shmcoord_sem_set_labels(sem, 1, labels + 1));
	require_ok(shmcoord_sem_set_labels(sem, SHMCOORD_LABELS_MAX, labels + 1));
	require_free(sem, SHMCOORD_LABELS_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(each_label_is_granted_once),
		ENTRY(a_retired_label_stays_with_its_holder_and_is_not_granted_again),
		ENTRY(a_label_that_returns_while_held_is_not_granted_twice),
		ENTRY(setting_a_number_drops_the_labels),
		ENTRY(labels_are_not_dropped_while_a_number_could_be_held_twice),
		ENTRY(bad_labels_change_nothing),
		ENTRY(labels_up_to_the_limit),
	};

	return RUN_TESTS(tests);
}
