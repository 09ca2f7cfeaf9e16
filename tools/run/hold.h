/* SPDX-License-Identifier: MIT */
/* What `run` holds while its command runs, whichever kind of object that is. */
#ifndef TOOL_HOLD_H
#define TOOL_HOLD_H

#include "cli/cli.h"

struct request {
	const char *name;
	char **program;
	const char *variable; /* --env, or NULL */
	int64_t limit;        /* -j, or 0 */
	int64_t count;
	int64_t wait;
	int64_t lease; /* or TTL; SHMCOORD_FOREVER if there is none */
	int64_t grace;
	unsigned open_flags;
	bool reentrant;
	bool background;
};

struct hold {
	const struct request *request;
	const struct hold_kind *kind;
	struct shmcoord *segment;
	char *command; /* as others see it */

	/* Set by accept(). */
	struct short_text key; /* tells this grant from others on the same object */
	uint32_t slot;         /* of the first permit */
	char *labels;          /* of all permits, joined by commas */
	char *labels_end;
	uint64_t token;
	bool owner_died;

	/* Each kind's own. */
	struct shmcoord_sem *sem;
	struct shmcoord_id *ids;
	struct shmcoord_mutex *mutex;
	struct shmcoord_lock *lock;
	struct short_text locker;

	/* See nesting.h. */
	char *loan_name;               /* NULL unless the hold is borrowed */
	struct shmcoord_mutex *loan;   /* held while it is */
	struct shmcoord_mutex *recall; /* held once nobody can borrow from this run */
	unsigned depth;                /* borrowers from the real holder down to this run */
};

#define HOLD_WANTED 1

typedef void hold_callback(const struct shmcoord_event *event, void *context);

/* Each function returns the library's result. */
struct hold_kind {
	enum shmcoord_kind kind;
	int (*open)(struct hold *hold);
	/* With a queue, it only submits the request. */
	int64_t (*acquire)(struct hold *hold, int64_t wait, struct shmcoord_async *queue);
	/* Describes a grant in `hold`. `granted` is the result of acquiring. */
	int (*accept)(struct hold *hold, int64_t granted);
	/*
	 * Renews any lease, which the guardian may do too. It fails if the hold is
	 * lost, and returns HOLD_WANTED if it has been revoked.
	 */
	int (*keep)(struct hold *hold);
	/* Listens for the loss of one of the `count` things held. */
	int (*listen)(struct hold *hold, size_t index, hold_callback *callback, void *context,
		      struct shmcoord_listener **out);
	int (*release)(struct hold *hold); /* it fails if the hold was lost */
	void (*close)(struct hold *hold);
};

extern const struct hold_kind sem_hold;
extern const struct hold_kind mutex_hold;
extern const struct hold_kind lock_hold;

int64_t mutex_acquire(struct shmcoord_mutex *mutex, int64_t wait, struct shmcoord_async *queue);

/* The `key` of the grant that `holder` has. */
struct short_text holder_key(enum shmcoord_kind kind, const struct shmcoord_holder_info *holder);
/* Appends to `labels`. */
void hold_add_label(struct hold *hold, const char *label);
void set_variable(const char *name, const char *value);
/* Tells the command what it holds, through the environment. */
void hold_export(const struct hold *hold);

/* The kind's own functions, but for a borrowed hold those of the loan. */
int64_t hold_acquire(struct hold *hold, int64_t wait, struct shmcoord_async *queue);
int hold_accept(struct hold *hold, int64_t granted);
int hold_keep(struct hold *hold);
/* `unfinished`: what the hold guards may have been left half changed. */
int hold_release(struct hold *hold, bool unfinished);
/* When to call hold_keep() next. */
int64_t hold_next_renewal(const struct hold *hold);
void hold_close(struct hold *hold);

#endif
