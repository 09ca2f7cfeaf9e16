/* SPDX-License-Identifier: MIT */
/* A mover is killed once the original is condemned, while a user is stopped on its way in. */
#include "../support/support.h"
#include "../support/tracer.h"

static struct shmcoord *segment, *other;
static struct shmcoord_mutex *mutex;
static struct shmcoord_lock *lock;
static struct shmcoord_sem *sem;
static int result;

struct kind {
	void (*make)(void);
	void (*acquire)(void);
	bool (*condemned)(void);
};

static const struct kind *kind;

static void hold_mutex(void *unused)
{
	(void)unused;
	require_ok(shmcoord_mutex_acquire(mutex, 0));
}

/* After a death, its next user takes the slow path. */
static void make_mutex(void)
{
	mutex = open_mutex(segment, "it");
	child_run(hold_mutex, NULL);
	require_ok(shmcoord_tick(segment));
}

static void acquire_mutex(void)
{
	result = shmcoord_mutex_acquire(mutex, 0);
}

static bool mutex_condemned(void)
{
	return shmcoord_mutex_release(mutex) == -EIDRM;
}

static void make_lock(void)
{
	lock = open_lock(segment, "it");
}

static void acquire_lock(void)
{
	result = shmcoord_lock_acquire(lock, "user", 0, SHMCOORD_FOREVER, NULL);
}

static bool lock_condemned(void)
{
	return shmcoord_lock_owner(lock, NULL, NULL, NULL) == -EIDRM;
}

static void make_pool_of_one(void)
{
	sem = make_sem(segment, "it", 1);
}

static void acquire_permit(void)
{
	struct shmcoord_id id;

	result = shmcoord_sem_acquire(sem, 0, SHMCOORD_FOREVER, &id);
}

static bool pool_condemned(void)
{
	int32_t limit;

	return shmcoord_sem_permits(sem, &limit) == -EIDRM;
}

static void be_user(void *unused)
{
	(void)unused;
	require(!kind->condemned()); /* which attaches */
	tracer_offer();
	kind->acquire();
	tell_parent(result);
	linger();
}

static void move_it(void)
{
	result = shmcoord_object_move(segment, "it", other, NULL, 0);
}

static void be_mover(void *unused)
{
	(void)unused;
	require_ok(shmcoord_tick(segment));
	require_ok(shmcoord_tick(other));
	tracer_offer();
	move_it();
	linger();
}

static void arrange(void)
{
	fixture_reset();
	segment = open_segment(SHMCOORD_NO_THREAD);
	other = open_segment_at(test_file("other"),
				(struct shmcoord_options){.flags = SHMCOORD_NO_THREAD});
	kind->make();
}

static uintptr_t find_condemnation(void)
{
	struct tracer mover = {0};

	arrange();
	tracer_begin(&mover, child_start(be_mover, NULL), move_it);
	while (!kind->condemned())
		require(tracer_step(&mover));
	return mover.pc;
}

/* Returns false once the user gets so far in `steps` that the move is refused. */
static bool try_with_user_stopped_after(size_t steps, uintptr_t condemnation)
{
	struct tracer user = {0}, mover = {0};

	arrange();
	set_context("with the user stopped after %zu steps", steps);
	tracer_begin(&user, child_start(be_user, NULL), kind->acquire);
	for (size_t i = 0; i < steps; i++)
		require(tracer_step(&user));
	tracer_leave_stopped(&user);
	tracer_begin(&mover, child_start(be_mover, NULL), move_it);
	if (!tracer_run_to(&mover, condemnation, 1))
		return false;
	require(kind->condemned());
	tracer_leave_stopped(&mover);
	child_kill(mover.child);
	require_ok(shmcoord_tick(segment));
	require_sound(segment);

	child_resume(user.child);
	require(child_hear(user.child) < 0);
	require_ok(shmcoord_object_move(segment, "it", other, NULL, 0));
	return true;
}

static void try_every_step(const struct kind *chosen)
{
	size_t steps = 0;

	need_tracing();
	kind = chosen;
	const uintptr_t condemnation = find_condemnation();

	/* The gap between a user's check and its swap is many instructions wide. */
	while (try_with_user_stopped_after(steps, condemnation))
		steps += 3;
	require(steps > 0);
}

TEST(a_half_moved_mutex_is_granted_to_nobody)
{
	try_every_step(&(struct kind){make_mutex, acquire_mutex, mutex_condemned});
}

TEST(a_half_moved_lock_is_granted_to_nobody)
{
	try_every_step(&(struct kind){make_lock, acquire_lock, lock_condemned});
}

TEST(a_half_moved_semaphore_grants_nothing)
{
	try_every_step(&(struct kind){make_pool_of_one, acquire_permit, pool_condemned});
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ENTRY(a_half_moved_mutex_is_granted_to_nobody),
		ENTRY(a_half_moved_lock_is_granted_to_nobody),
		ENTRY(a_half_moved_semaphore_grants_nothing),
	};

	return RUN_TESTS(tests);
}
