/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: looking inside a segment. The library allocates these
 * structures, and a later release may add fields at their ends.
 */

struct shmcoord_process_info {
	uint32_t participant; /* from 1; distinct among those attached */
	int32_t pid;          /* in its own PID namespace; for display only */
	uint32_t uid;
	bool foreign; /* its PID namespace is not the caller's */
	bool stopped; /* known only for holders and waiters that are not foreign */
	int64_t age;  /* since it attached */
	const char *command;
};

struct shmcoord_holder_info {
	const struct shmcoord_process_info *process; /* NULL: a detached permit or a TTL lock */
	struct shmcoord_id id;                       /* a permit's */
	uint32_t slot;
	bool wanted;        /* it has been asked back */
	bool age_is_bound;  /* grants come too fast to time: `age` is an upper bound */
	int64_t age;        /* since the grant */
	int64_t lease_left; /* SHMCOORD_FOREVER if there is no lease */
	uint64_t token;     /* a TTL lock's */
	const char *label;  /* a slot's label, a TTL lock's locker id, or NULL */
};

struct shmcoord_waiter_info {
	const struct shmcoord_process_info *process;
	uint32_t count;    /* permits asked for */
	bool asynchronous; /* no thread is blocked in it */
	int64_t age;       /* since it began to wait */
};

/* Totals since the object was created. */
struct shmcoord_counters {
	uint64_t grants;
	uint64_t waits;     /* requests that joined the queue and have left it */
	uint64_t wait_time; /* their nanoseconds in it */
	uint64_t timeouts;  /* those of them that gave up */
	uint64_t expiries;  /* holds ended by their lease */
	uint64_t deaths;    /* holds reclaimed from dead processes */
};

struct shmcoord_object_info {
	const char *name;
	enum shmcoord_kind kind;
	bool traced;
	bool owner_died;   /* a mutex's next holder will hear SHMCOORD_OWNER_DIED */
	int32_t permits;   /* the limit; 1 for a mutex or a TTL lock */
	int32_t available; /* the limit less those held */
	uint64_t memory;   /* bytes of the segment */
	int64_t age;       /* since it was created */
	int64_t ttl;       /* until it expires, or SHMCOORD_FOREVER */
	const struct shmcoord_counters *counters;
	size_t holder_count;
	const struct shmcoord_holder_info *const *holders; /* by slot */
	size_t waiter_count;
	const struct shmcoord_waiter_info *const *waiters; /* in arrival order */
	size_t label_count;
	const char *const *labels;                   /* a semaphore's, less those retired */
	const struct shmcoord_journal_info *journal; /* NULL for other kinds */
	const struct shmcoord_wheel_info *wheel;     /* NULL for other kinds */
};

struct shmcoord_snapshot {
	const char *path;
	uint32_t format;
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	bool orphaned;     /* its file was removed while in use */
	uint64_t memory;   /* bytes in use */
	uint64_t max_size; /* bytes to which it may grow */
	size_t process_count;
	const struct shmcoord_process_info *const *processes; /* with a name: only its users */
	size_t object_count;
	const struct shmcoord_object_info *const *objects; /* by name */
};

/**
 * Take a snapshot of one object, or with a NULL `name` of the whole segment.
 *
 * It works on a read-only handle, writes nothing and waits for nobody. Dead
 * processes and ended leases are left out. Each entry was true at some moment
 * during the call, not all at the same one.
 *
 * Returns 0, or:
 * -ENOENT: no object has that name.
 * -EUCLEAN: the segment is damaged.
 */
int shmcoord_inspect(struct shmcoord *segment, const char *name, struct shmcoord_snapshot **out);

/**
 * Free a snapshot.
 *
 * NULL is ignored.
 */
void shmcoord_snapshot_free(struct shmcoord_snapshot *snapshot);

/**
 * Verify every invariant of a segment.
 *
 * It works on a read-only handle, writes nothing and waits for nobody, so the
 * segment may be in use. What a killed or stopped process left half done is no
 * fault if others will finish it. `report`, unless NULL, is called with each
 * fault.
 *
 * Returns 0, or:
 * -EUCLEAN: there is a fault.
 */
int shmcoord_check(struct shmcoord *segment, void (*report)(const char *fault, void *context),
		   void *context);
