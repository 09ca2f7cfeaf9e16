/* SPDX-License-Identifier: MIT */
#include "belongings.h"

#define HOUR SHMCOORD_SEC(3600)
#define PER_USE 30 /* records, tasks or permits */
#define LABELS 6
#define PAYLOAD 100

const char *belonging_name(const struct belonging *it, uint32_t renames)
{
	static char names[2][32];
	static unsigned turn;
	char *name = names[turn++ % 2];

	(void)snprintf(name, sizeof(names[0]), "%u.%u", it->number, renames);
	return name;
}

static const char *payload(const struct belonging *it, int64_t index)
{
	static char text[PAYLOAD];

	(void)snprintf(text, sizeof(text), "%-48lld %-50u", (long long)index, it->number);
	return text;
}

static bool has_labels(const struct belonging *it)
{
	return it->number % 2 == 0;
}

static void use_sem(struct shmcoord *segment, const char *name, struct belonging *it)
{
	struct shmcoord_sem *sem = open_sem(segment, name);
	struct shmcoord_id ids[PER_USE];
	char texts[LABELS][32];
	const char *labels[LABELS];

	for (int i = 0; i < LABELS; i++) {
		(void)snprintf(texts[i], sizeof(texts[i]), "%u %u %d", it->uses + 1, it->number, i);
		labels[i] = texts[i];
	}
	require_ok(has_labels(it) ? shmcoord_sem_set_labels(sem, LABELS, labels)
				  : shmcoord_sem_add_permits(sem, 2 * PER_USE));
	const uint32_t count = has_labels(it) ? LABELS - 1 : PER_USE;
	require_ok(shmcoord_sem_acquire_many(sem, count, 0, HOUR, SHMCOORD_DETACHED, ids));
	it->id = ids[0];
	if (has_labels(it))
		require_ok(shmcoord_sem_release_many(sem, count, ids));
	undo_now(sem);
}

static void require_labels(const struct belonging *it, const struct shmcoord_object_info *info,
			   uint32_t least)
{
	const uint32_t use = info->label_count ? (uint32_t)strtoul(info->labels[0], NULL, 10) : 0;
	char text[32];

	require_range(use, least, it->uses);
	require_equal(info->permits, use > 0 ? LABELS : 0);
	for (size_t i = 0; i < info->label_count; i++) {
		(void)snprintf(text, sizeof(text), "%u %u %zu", use, it->number, i);
		require_text(info->labels[i], text);
	}
}

static void require_all_granted(struct shmcoord_sem *sem, const struct belonging *it)
{
	const uint32_t count = (uint32_t)permits_of(sem);
	struct shmcoord_id *ids = test_memory((count + 1) * sizeof(*ids));
	char labels[LABELS][SHMCOORD_LABEL_SIZE];

	for (uint32_t i = 0; i < count; i++)
		require_ok(shmcoord_sem_acquire_many(sem, 1, 0, HOUR, SHMCOORD_DETACHED, &ids[i]));
	for (uint32_t i = 0; has_labels(it) && i < count; i++) {
		require_ok(shmcoord_sem_label(sem, &ids[i], labels[i]));
		for (uint32_t other = 0; other < i; other++)
			require(strcmp(labels[i], labels[other]) != 0);
	}
	require_equal(shmcoord_sem_release(sem, &it->id), -ESTALE);
	undo_now(ids);
}

static void require_sem(struct shmcoord *segment, const char *name, const struct belonging *it,
			uint32_t least)
{
	const struct shmcoord_object_info *info = inspect_object(segment, name);

	if (has_labels(it))
		require_labels(it, info, least);
	else
		require_range(info->permits, least * 2 * PER_USE, it->uses * 2 * PER_USE);
}

static struct shmcoord_journal *journal_of(struct shmcoord *segment, const char *name)
{
	const struct shmcoord_journal_options options = {.size = sizeof(options), .bytes = 65536};
	struct shmcoord_journal *journal = NULL;

	require_ok(shmcoord_journal_open(segment, name, 0, &options, &journal));
	return journal;
}

static void use_journal(struct shmcoord *segment, const char *name, const struct belonging *it)
{
	struct shmcoord_journal *journal = journal_of(segment, name);

	for (int64_t seq = (int64_t)it->uses * PER_USE; seq < (int64_t)(it->uses + 1) * PER_USE;
	     seq++)
		require_equal(shmcoord_journal_append(journal, 0, 0, payload(it, seq), PAYLOAD, 0),
			      seq);
	shmcoord_journal_close(journal);
}

static void require_journal(struct shmcoord *segment, const char *name, const struct belonging *it,
			    uint32_t least)
{
	struct shmcoord_journal *journal = journal_of(segment, name);
	struct shmcoord_reader *reader = NULL;
	struct shmcoord_record record;
	int64_t count = 0;
	int result = 0;

	require_ok(shmcoord_reader_open(journal, 0, 0, NULL, &reader));
	for (; (result = shmcoord_reader_read(reader, 1, 1, 0, &record)) == 1; count++) {
		require_equal(record.size, PAYLOAD);
		require_text(record.data, payload(it, record.seq));
		require(record.seq == count || count >= (int64_t)least * PER_USE);
	}
	require_ok(result);
	require_range(count, least * PER_USE, it->uses * PER_USE);
	require_equal(count + shmcoord_reader_lost(reader), shmcoord_reader_position(reader));
	shmcoord_reader_close(reader);
	shmcoord_journal_close(journal);
}

static struct shmcoord_wheel *wheel_of(struct shmcoord *segment, const char *name)
{
	const struct shmcoord_wheel_options options = {
		.size = sizeof(options), .slots = 64, .max_errors = 4};
	struct shmcoord_wheel *wheel = NULL;

	require_ok(shmcoord_wheel_open(segment, name, 0, &options, &wheel));
	return wheel;
}

static void use_wheel(struct shmcoord *segment, const char *name, const struct belonging *it)
{
	struct shmcoord_wheel *wheel = wheel_of(segment, name);

	for (uint32_t i = it->uses * PER_USE; i < (it->uses + 1) * PER_USE; i++)
		require_ok(shmcoord_wheel_add(wheel, HOUR, "job", payload(it, i), PAYLOAD, NULL));
	shmcoord_wheel_close(wheel);
}

struct roll {
	const struct belonging *of;
	bool present[32 * PER_USE];
};

static int call_task(const struct shmcoord_task *task, void *context)
{
	struct roll *roll = context;
	const long index = strtol(task->data, NULL, 10);

	require_range(index, 0, roll->of->uses * PER_USE - 1);
	require_text(task->data, payload(roll->of, index));
	require_text(task->handler, "job");
	require_range(task->delay, HOUR / 2, HOUR + SHMCOORD_SEC(1));
	require(!roll->present[index]);
	roll->present[index] = true;
	return 0;
}

static void require_wheel(struct shmcoord *segment, const char *name, const struct belonging *it,
			  uint32_t least)
{
	struct shmcoord_wheel *wheel = wheel_of(segment, name);
	struct roll roll = {.of = it};

	require((size_t)it->uses * PER_USE <= COUNT_OF(roll.present));
	require_ok(shmcoord_wheel_list(wheel, call_task, &roll));
	for (uint32_t i = 0; i < least * PER_USE; i++)
		require(roll.present[i]);
	shmcoord_wheel_close(wheel);
}

/* The ids are too long for the lock's own record. */
static uint64_t take_lock(struct shmcoord *segment, const char *name, const char *locker)
{
	struct shmcoord_lock *lock = open_lock(segment, name);
	uint64_t token = 0;

	require_ok(shmcoord_lock_acquire(lock, locker, 0, HOUR, &token));
	undo_now(lock);
	return token;
}

static void pass_mutex(struct shmcoord *segment, const char *name)
{
	struct shmcoord_mutex *mutex = open_mutex(segment, name);

	require_range(shmcoord_mutex_acquire(mutex, 0), 0, SHMCOORD_OWNER_DIED);
	require_ok(shmcoord_mutex_release(mutex));
	undo_now(mutex);
}

void belonging_use(struct shmcoord *segment, struct belonging *it)
{
	const char *name = belonging_name(it, it->renames);

	if (it->kind == SHMCOORD_KIND_SEM)
		use_sem(segment, name, it);
	else if (it->kind == SHMCOORD_KIND_MUTEX)
		pass_mutex(segment, name);
	else if (it->kind == SHMCOORD_KIND_LOCK)
		it->token = take_lock(segment, name, payload(it, 0));
	else if (it->kind == SHMCOORD_KIND_JOURNAL)
		use_journal(segment, name, it);
	else
		use_wheel(segment, name, it);
	it->uses++;
}

void belonging_add(struct shmcoord *segment, struct estate *estate, enum shmcoord_kind kind)
{
	require(estate->count < BELONGINGS_MAX);
	struct belonging *it = &estate->all[estate->count];
	*it = (struct belonging){.kind = kind, .number = estate->first_number + estate->count++};
	belonging_use(segment, it);
}

void estate_promise(struct estate *estate)
{
	for (struct belonging *it = estate->all; it < estate->all + estate->count; it++) {
		it->promised = !it->deleted;
		it->synced_uses = it->uses;
	}
}

void require_belonging(struct shmcoord *segment, const struct belonging *it, uint32_t renames,
		       bool rebooted)
{
	const char *name = belonging_name(it, renames);
	const uint32_t least = it->promised ? it->synced_uses : 0;

	require_equal(shmcoord_object_exists(segment, name), it->kind);
	if (it->kind == SHMCOORD_KIND_SEM)
		require_sem(segment, name, it, least);
	if (it->kind == SHMCOORD_KIND_JOURNAL)
		require_journal(segment, name, it, least);
	if (it->kind == SHMCOORD_KIND_WHEEL)
		require_wheel(segment, name, it, least);
	if (rebooted && it->kind == SHMCOORD_KIND_MUTEX)
		pass_mutex(segment, name);
	if (rebooted && it->kind == SHMCOORD_KIND_LOCK)
		require(take_lock(segment, name, payload(it, 1)) > it->token);
	if (rebooted && it->kind == SHMCOORD_KIND_SEM) {
		struct shmcoord_sem *sem = open_sem(segment, name);

		require_all_granted(sem, it);
		undo_now(sem);
	}
}

void require_promised(struct shmcoord *segment, const struct estate *estate, bool rebooted)
{
	for (const struct belonging *it = estate->all; it < estate->all + estate->count; it++)
		if (it->promised)
			require_belonging(segment, it, it->renames, rebooted);
}

void require_nothing_misread(struct shmcoord *segment, const struct estate *estate)
{
	const struct shmcoord_snapshot *snapshot = inspect(segment, NULL);

	for (size_t i = 0; i < snapshot->object_count; i++) {
		char *rest = NULL;
		const size_t number = strtoul(snapshot->objects[i]->name, &rest, 10);

		require(*rest == '.' && number < estate->count);
		const struct belonging *it = &estate->all[number];
		const uint32_t renames = (uint32_t)strtoul(rest + 1, NULL, 10);
		require(renames <= it->renames);
		if (!it->promised)
			require_belonging(segment, it, renames, true);
	}
}
