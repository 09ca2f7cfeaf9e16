/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: journals. Each partition of a journal is a ring of
 * records, numbered from 0 without gaps, in which the newest overwrite the
 * oldest. Readers never hold a writer up, and learn exactly how many they missed.
 */

struct shmcoord_journal;
struct shmcoord_reader;

#define SHMCOORD_RECORD_MAX 1048576  /* bytes in a record, if its partition has room */
#define SHMCOORD_PARTITIONS_MAX 1024 /* in a journal */
#define SHMCOORD_PARTITION_SIZE_MIN (UINT64_C(1) << 12)
#define SHMCOORD_PARTITION_SIZE_MAX (UINT64_C(1) << 30)

/* Where a reader may start, other than at a sequence number. */
#define SHMCOORD_OLDEST (INT64_MIN + 1) /* the oldest record that is left */
#define SHMCOORD_NEXT (INT64_MIN + 2)   /* the next to be appended */

struct shmcoord_record {
	int64_t seq;
	int64_t time;     /* the wall clock in nanoseconds, to the kernel's tick */
	const void *data; /* as read, aligned to 8 bytes */
	uint32_t size;
	uint32_t type; /* the writer's to choose */
};

/* A zero field means its default. All matter only to a creator. */
struct shmcoord_journal_options {
	size_t size;         /* sizeof(struct shmcoord_journal_options) */
	uint64_t bytes;      /* of all partitions together */
	uint64_t capacity;   /* the most records that each partition keeps; no limit */
	int64_t ttl;         /* how long a record is kept at most; for ever */
	uint64_t partitions; /* 1 */
};

struct shmcoord_reader_options {
	size_t size; /* sizeof(struct shmcoord_reader_options) */
	/* Only records for which it is true are read. */
	bool (*predicate)(const struct shmcoord_record *record, void *context);
	/* Changes a record that passed. The reader copies the data that it then points to. */
	void (*projection)(struct shmcoord_record *record, void *context);
	void *context;
	/* Unless it is all zero, the id of the journal to which the start belongs. */
	struct shmcoord_id journal;
};

struct shmcoord_partition_info {
	int64_t oldest;
	int64_t newest;
	uint64_t used;                              /* bytes */
	const struct shmcoord_process_info *writer; /* NULL unless one is appending */
};

struct shmcoord_journal_info {
	struct shmcoord_id id;
	uint64_t partition_size;
	uint64_t capacity; /* 0 if there is no limit */
	int64_t ttl;       /* of a record, or SHMCOORD_FOREVER */
	uint32_t record_max;
	size_t partition_count;
	const struct shmcoord_partition_info *const *partitions;
};

/**
 * Open a journal, creating it if it is missing.
 *
 * `options` may be NULL. Each partition gets an equal share of the bytes,
 * rounded up to a power of two and to SHMCOORD_PARTITION_SIZE_MIN. The default is
 * 4 MiB, or 128 KiB for each partition if that is more, within a quarter of the
 * segment's size. A record takes its size rounded up to 8, and 8 more; each
 * append takes another 16, or 24 with a time to live.
 *
 * Returns 0, an error of shmcoord_sem_open(), or:
 * -EINVAL: an option is out of range.
 */
int shmcoord_journal_open(struct shmcoord *segment, const char *name, unsigned flags,
			  const struct shmcoord_journal_options *options,
			  struct shmcoord_journal **out);

/**
 * Close a journal's handle.
 *
 * Its readers work until they are closed. NULL is ignored.
 */
void shmcoord_journal_close(struct shmcoord_journal *journal);

/**
 * Get a journal's id.
 *
 * Each creation of a journal has its own. Save it with a position, and give it
 * to shmcoord_reader_open().
 *
 * Returns 0, or:
 * -EIDRM: the journal was deleted.
 */
int shmcoord_journal_id(struct shmcoord_journal *journal, struct shmcoord_id *out);

/**
 * Count a journal's partitions.
 *
 * Returns how many, or:
 * -EIDRM: the journal was deleted.
 */
int shmcoord_journal_partitions(struct shmcoord_journal *journal);

/**
 * Get the size of the largest record that a journal takes.
 *
 * It is SHMCOORD_RECORD_MAX, or a little less than a partition if that is less.
 *
 * Returns the size, or:
 * -EIDRM: the journal was deleted.
 */
int shmcoord_journal_record_max(struct shmcoord_journal *journal);

/**
 * Choose a partition by a key.
 *
 * The choice depends only on the key's bytes and the number of partitions.
 *
 * Returns the partition, or:
 * -EIDRM: the journal was deleted.
 */
int shmcoord_journal_partition_of(struct shmcoord_journal *journal, const void *key, size_t size);

/**
 * Append a record.
 *
 * It overwrites the oldest records if it must. `wait` covers only another
 * writer of the same partition. A writer that is killed leaves the whole record
 * or none of it, though it may have dropped old ones to make room.
 *
 * Returns the record's sequence number, or:
 * -EINVAL: the journal has no such partition.
 * -EMSGSIZE: `size` is above shmcoord_journal_record_max().
 * -ETIMEDOUT: `wait` ran out; the message names the other writer.
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -EROFS: the segment is read-only.
 * -EIDRM: the journal was deleted.
 */
int64_t shmcoord_journal_append(struct shmcoord_journal *journal, uint32_t partition, uint32_t type,
				const void *data, size_t size, int64_t wait);

/**
 * Append several records, all or none.
 *
 * They get consecutive numbers and one time; their own `seq` and `time` are
 * ignored. Readers see all or none of them, and they are overwritten together.
 *
 * Returns the first's sequence number, an error of shmcoord_journal_append(), or:
 * -EINVAL: `count` is 0.
 * -EMSGSIZE: together they do not fit in a partition.
 */
int64_t shmcoord_journal_append_many(struct shmcoord_journal *journal, uint32_t partition,
				     const struct shmcoord_record records[], uint32_t count,
				     int64_t wait);

/**
 * Get the sequence numbers of a partition's oldest and newest records.
 *
 * If it has none, `oldest` is `newest` + 1: in a new journal, 0 and -1. Either
 * pointer may be NULL.
 *
 * Returns 0, or:
 * -EINVAL: the journal has no such partition.
 * -EIDRM: the journal was deleted.
 */
int shmcoord_journal_subscribe(struct shmcoord_journal *journal, uint32_t partition,
			       int64_t *oldest, int64_t *newest);

/**
 * Open a reader of one partition.
 *
 * `start` is a sequence number, SHMCOORD_OLDEST or SHMCOORD_NEXT. Records from
 * there that are already gone count as lost. `options` may be NULL. A reader
 * belongs to one thread at a time, and works on a read-only segment.
 *
 * Returns 0, or:
 * -EINVAL: the journal has no such partition, or `start` is negative.
 * -ERANGE: `start` is beyond the newest record's number + 1.
 * -ESTALE: the options name another journal, such as an earlier one of this name.
 * -EIDRM: the journal was deleted.
 */
int shmcoord_reader_open(struct shmcoord_journal *journal, uint32_t partition, int64_t start,
			 const struct shmcoord_reader_options *options,
			 struct shmcoord_reader **out);

/**
 * Close a reader.
 *
 * NULL is ignored.
 */
void shmcoord_reader_close(struct shmcoord_reader *reader);

/**
 * Read records, in order.
 *
 * It waits until it has `min`, and returns all that there are up to `max`. Both
 * count records that pass the predicate. When `wait` runs out it returns what it
 * has, perhaps 0; so it does before any failure, which the next read then meets.
 * The records stay valid until this reader's next read.
 *
 * Returns how many it put in `out`, or:
 * -EINVAL: `max` is less than `min`, or above INT32_MAX.
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -EIDRM: the journal was deleted.
 * -EUCLEAN: the journal is damaged.
 */
int shmcoord_reader_read(struct shmcoord_reader *reader, uint32_t min, uint32_t max, int64_t wait,
			 struct shmcoord_record out[]);

/**
 * Get the sequence number at which a reader would resume.
 *
 * It is past the records that the predicate rejected, too.
 *
 * Returns the number, or -EINVAL for NULL.
 */
int64_t shmcoord_reader_position(struct shmcoord_reader *reader);

/**
 * Count the records that were gone before a reader reached them.
 *
 * They were overwritten, outlived their time to live, or did not reach the disk
 * before a power cut.
 *
 * Returns the total since it was opened, or -EINVAL for NULL.
 */
int64_t shmcoord_reader_lost(struct shmcoord_reader *reader);
