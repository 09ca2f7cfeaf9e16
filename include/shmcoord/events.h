/* SPDX-License-Identifier: MIT */
/*
 * Part of <shmcoord.h>: the segment's own events. Recording one never waits, so
 * an event can be overwritten or dropped, which readers are told. One is recorded
 * just after what it describes, and not at all if its recorder is killed between.
 */

struct shmcoord_events;

enum shmcoord_event_type {
	SHMCOORD_EVENT_CREATED = 1,
	SHMCOORD_EVENT_RESIZED = 2, /* `value` is the new limit */
	SHMCOORD_EVENT_RENAMED = 3, /* `name` is the new name */
	SHMCOORD_EVENT_DELETED = 4,
	SHMCOORD_EVENT_EXPIRED = 5,     /* the object's time to live ran out */
	SHMCOORD_EVENT_LEASE_ENDED = 6, /* a hold's lease ran out */
	SHMCOORD_EVENT_HOLDER_DIED = 7, /* a hold was reclaimed from the dead */
	SHMCOORD_EVENT_REVOKED = 8,     /* a hold was taken away by force */
	SHMCOORD_EVENT_WANTED = 9,      /* a hold was asked back */
	SHMCOORD_EVENT_ACQUIRED = 10,   /* if traced; `value` is nanoseconds waited */
	SHMCOORD_EVENT_RELEASED = 11,   /* if traced; `value` is nanoseconds held, or -1 */
	SHMCOORD_EVENT_REBOOTED = 12,   /* every hold ended; `value` objects were lost */
	SHMCOORD_EVENT_ENDED = 13,      /* only for listeners: the hold that is watched is over */
	SHMCOORD_EVENT_MISSED = 14      /* only for listeners: `value` events were lost */
};

/* The library allocates it, and a later release may add fields at its end. */
struct shmcoord_event {
	uint64_t number; /* greater than that of any event recorded before it began */
	int64_t time;    /* the wall clock in nanoseconds */
	enum shmcoord_event_type type;
	enum shmcoord_kind kind; /* the object's */
	const char *name;        /* the object's, or "" */
	uint64_t object;         /* outlasts a rename, and is never used again */
	struct shmcoord_id id;   /* a permit's, else zero */
	uint32_t slot;           /* a permit's */
	uint64_t token;          /* a TTL lock's */
	int64_t value;
	/* The hold's process, else the one that acted, else none: `pid` is then 0. */
	int32_t pid; /* in its own PID namespace; for display only */
	uint32_t uid;
	const char *command;
	bool own; /* that process is the segment handle through which this is read */
};

/**
 * Name a type of event.
 *
 * Returns a word such as "created" or "holder-died", or "unknown".
 */
const char *shmcoord_event_name(enum shmcoord_event_type type);

/**
 * Open a reader of a segment's events.
 *
 * `start` is SHMCOORD_OLDEST or SHMCOORD_NEXT. The reader belongs to one thread
 * at a time, and works on a read-only segment.
 *
 * Returns 0, or:
 * -EINVAL: `start` is neither.
 * -EIDRM: the segment was destroyed.
 */
int shmcoord_events_open(struct shmcoord *segment, int64_t start, struct shmcoord_events **out);

/**
 * Close a reader of events.
 *
 * NULL is ignored.
 */
void shmcoord_events_close(struct shmcoord_events *events);

/**
 * Read the next event.
 *
 * Events come in the order in which they were recorded. `*out` stays valid until
 * the next read.
 *
 * Returns 1, 0 if `wait` ran out, or:
 * -EINTR: a signal was handled, and the segment is interruptible.
 * -EIDRM: the segment was destroyed.
 * -EUCLEAN: the segment is damaged.
 */
int shmcoord_events_read(struct shmcoord_events *events, int64_t wait,
			 const struct shmcoord_event **out);

/**
 * Count the events that a reader has missed.
 *
 * They were overwritten before it reached them, or dropped because too many
 * processes were recording at once.
 *
 * Returns the total since it was opened, or -EINVAL for NULL.
 */
int64_t shmcoord_events_lost(struct shmcoord_events *events);

/**
 * Switch the tracing of an object on or off.
 *
 * While it is on, each grant and release of a semaphore, mutex or TTL lock is an
 * event. Those never overwrite events of other types.
 *
 * Returns 0, or:
 * -ENOENT: no object has that name.
 * -EINVAL: it is a journal or a wheel, which nobody acquires.
 */
int shmcoord_trace(struct shmcoord *segment, const char *name, bool on);
