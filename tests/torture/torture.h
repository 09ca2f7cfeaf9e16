/* SPDX-License-Identifier: MIT */
/*
 * What the parts of the torture share. A supervisor keeps a number of seats filled with
 * short-lived processes, whose threads, the actors, use the library and check each other.
 *
 * An actor may be killed or stopped at any instruction of a check too. So no check takes a lock or
 * asks who is alive: each rests on single atomic steps in memory that the library does not know.
 */
#ifndef TORTURE_TORTURE_H
#define TORTURE_TORTURE_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include <shmcoord.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MICROSECONDS(n) ((int64_t)(n)*1000)

/* Whatever must happen does so in this time, however loaded the machine. */
#define PATIENCE SHMCOORD_SEC(20)

enum {
	MORTALS = 10, /* seats that are filled again after each death */
	ELDERS = 3,   /* seats whose process is stopped but never killed, and waits for ever */
	FORKS = 3,    /* seats for the children of the others */
	SEATS = MORTALS + ELDERS + FORKS,
	THREADS_MAX = 3
};

enum whereabouts {
	IN_CHECKER,
	IN_CALL,
	IN_CALL_THAT_MAY_WAIT,
	WHEREABOUTS
};

/* Where one thread is, for the supervisor to read once it is dead. */
struct post {
	_Alignas(64) volatile enum whereabouts whereabouts;
	volatile uint32_t activity;
	const char *volatile call; /* means nothing after an exec */
	volatile uint64_t serial;  /* rises through all the lives in the seat */
	volatile uint64_t acts;
};

struct seat {
	_Atomic int32_t pid; /* 0 if it is vacant, -1 while a fork is under way */
	struct post posts[THREADS_MAX];
};

struct stage {
	char segment[64];
	int64_t began;
	_Atomic bool calm; /* the round is over: finish and leave */
	_Atomic bool failed;
	_Atomic uint64_t forks;
	_Atomic uint64_t execs;
	struct seat seats[SEATS];
};

struct actor {
	uint32_t seat;
	uint32_t thread;
	struct post *post;
	uint64_t random;
	bool has_keeper;
	bool patient;  /* nobody will kill it, so it may wait for ever */
	bool may_wait; /* in its next call */
	struct shmcoord *segment;
	/* Each is opened when it is first needed. */
	struct shmcoord_async *async;
	struct shmcoord_sem *sems[3];
	struct shmcoord_mutex *mutex;
	struct shmcoord_lock *lock;
	struct shmcoord_journal *journal;
	struct shmcoord_wheel *wheel;
};

/* One way to use the library. `prepare` and `audit` run while nobody else does. */
struct activity {
	const char *name;
	void (*prepare)(struct actor *actor);
	void (*act)(struct actor *actor);
	void (*audit)(struct actor *actor);
};

enum {
	ACTIVITIES = 9
};
extern const struct activity *const activities[ACTIVITIES];
extern const struct activity pool_activity, resized_activity, labelled_activity, mutex_activity,
	lock_activity, journal_activity, tasks_activity, objects_activity, inspection_activity;

/* stage.c */

extern struct stage *stage;

/* Each activity keeps its evidence in an area of its own, zero at first. */
enum area {
	AREA_STAGE,
	AREA_PERMITS,
	AREA_MUTEX,
	AREA_LOCK,
	AREA_JOURNAL,
	AREA_TASKS,
	AREA_OBJECTS,
	AREAS
};
enum {
	AREA_SIZE = 1 << 20
};

void stage_create(void);
void stage_inherit(void);

static inline void *area(enum area which)
{
	return (char *)stage + (size_t)which * AREA_SIZE;
}

int64_t now(void);
void pause_for(int64_t duration);
void raise_to(_Atomic uint64_t *highest, uint64_t value);

uint64_t random_next(uint64_t *state);
/* Each doubling between `least` and `most` is as likely as any other. */
int64_t random_scale(uint64_t *state, int64_t least, int64_t most);

static inline uint32_t below(struct actor *actor, uint32_t bound)
{
	return (uint32_t)((random_next(&actor->random) >> 32) * bound >> 32);
}

static inline bool one_in(struct actor *actor, uint32_t odds)
{
	return below(actor, odds) == 0;
}

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))

/* calls.c */

void require_among(const char *call, int64_t error, const int allowed[]);

static inline void call_begins(struct actor *actor, const char *call)
{
	actor->post->call = call;
	actor->post->whereabouts = actor->may_wait ? IN_CALL_THAT_MAY_WAIT : IN_CALL;
}

static inline int64_t call_ends(struct actor *actor, int64_t result, const char *call,
				const int allowed[])
{
	actor->post->whereabouts = IN_CHECKER;
	actor->may_wait = false;
	if (result < 0)
		require_among(call, result, allowed);
	return result;
}

/* Makes a library call, which may fail only with the errors that follow it. */
#define TRY(actor, call, ...)                                                                      \
	call_ends(actor, (call_begins(actor, #call), (call)), #call, (const int[]){__VA_ARGS__, 0})
#define MUST(actor, call) TRY(actor, call, 0)

/* For the calls that a stopped process can make time out. */
#define INSIST(actor, call)                                                                        \
	do {                                                                                       \
	} while (TRY(actor, call, -ETIMEDOUT) < 0)

/* The wait for the next call. An unbounded one is for what is sure to come. */
int64_t bounded_wait(struct actor *actor);
int64_t any_wait(struct actor *actor);
int64_t short_lease(struct actor *actor);
/* Lets others run, now and then, while something is held. */
void linger(struct actor *actor);

/* Now and then a completion queue, to make the next request through; else NULL. */
struct shmcoord_async *maybe_async(struct actor *actor);
/* The request's result, or -ETIMEDOUT if it chose to cancel it. */
int64_t complete(struct actor *actor, int64_t request);

void actor_close(struct actor *actor);

/* life.c */

_Noreturn void live(uint32_t seat, uint64_t seed);
/* Returns true in the child, in which `actor` has moved to another seat. */
bool fork_actor(struct actor *actor);
void defuse(void);
/* Does not return if another thread of this process has begun an exec. */
void yield_to_exec(void);

/* audit.c */

_Noreturn void prepare_all(void);
_Noreturn void audit_all(void);

#endif
