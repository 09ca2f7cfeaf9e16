/* SPDX-License-Identifier: MIT */
/* Telling and advancing the lease wheel, with the victim stopped or killed at every point. */
#include "expiries.h"

static struct shmcoord *segment;
static struct shmcoord_sem *pool;
static struct shmcoord_sem *meanwhile;
static struct shmcoord_mutex *brief;
static struct shmcoord *victims;
static struct shmcoord_sem *victims_pool;
static uint64_t leases;

static void make_pool(void)
{
	segment = open_segment(SHMCOORD_NO_THREAD);
	pool = make_sem(segment, POOL, 4);
}

/* No keeper, so that only the operation advances the wheel. */
static void attach(void)
{
	victims = open_segment(SHMCOORD_NO_THREAD);
	victims_pool = open_sem(victims, POOL);
}

static void make_things_due(void)
{
	make_pool();
	meanwhile = make_sem(segment, "meanwhile", 1);
	brief = open_mutex(segment, "brief");
	require_ok(shmcoord_tick(segment));
	lease(make_sem(segment, "later", 1), HOUR);
	lease(pool, SHMCOORD_MS(1));
	require_equal(shmcoord_object_expire(segment, "brief", SHMCOORD_MS(1), 0), 1);
	outlast(SHMCOORD_MS(1));
}

static void tick(void)
{
	require_ok(shmcoord_tick(victims));
}

static void others_keep_time(void)
{
	lease(meanwhile, 1);
	await(shmcoord_tick(segment) == 0 && expiries_of(segment, "meanwhile") == 1);
}

static void each_ended_once(bool completed)
{
	await(shmcoord_tick(segment) == 0 && shmcoord_mutex_release(brief) == -EIDRM);
	require_range(count_events(segment, SHMCOORD_EVENT_LEASE_ENDED, POOL), completed, 1);
	require_range(count_events(segment, SHMCOORD_EVENT_EXPIRED, "brief"), completed, 1);
	require_equal(expiries_of(segment, "later"), 0);
	require_free(pool, 4);

	const uint64_t before = expiries_of(segment, POOL);
	lease(pool, 1);
	await(shmcoord_tick(segment) == 0 && expiries_of(segment, POOL) == before + 1);
}

static const struct scenario ticking = {
	.arrange = make_things_due,
	.prepare = attach,
	.operate = tick,
	.while_stopped = others_keep_time,
	.after_death = each_ended_once,
};

static void make_pool_with_keeper(void)
{
	make_pool();
	start_bystander();
	leases = 1;
}

static void take_lease(void)
{
	struct shmcoord_id id;

	require_ok(shmcoord_sem_acquire(victims_pool, 0, SHMCOORD_MS(2), &id));
}

static void set_expiry(void)
{
	require_equal(shmcoord_object_expire(victims, POOL, SHMCOORD_MS(2), 0), 1);
}

/* The victim may have lowered the deadline, and so seem to have told the wheel for us. */
static void later_lease_ends(void)
{
	leases++;
	lease(pool, SHMCOORD_MS(2));
	await(shmcoord_tick(segment) == 0 && expiries_of(segment, POOL) > 0);
}

static void own_lease_ends(void)
{
	await(shmcoord_tick(segment) == 0 && expiries_of(segment, POOL) == leases);
}

static void next_lease_ends(bool completed)
{
	(void)completed;
	require_free(pool, 4);
	const uint64_t before = expiries_of(segment, POOL);
	lease(pool, SHMCOORD_MS(2));
	await(shmcoord_tick(segment) == 0 && expiries_of(segment, POOL) > before);
}

static const struct scenario leasing = {
	.arrange = make_pool_with_keeper,
	.prepare = attach,
	.operate = take_lease,
	.while_stopped = later_lease_ends,
	.finished = own_lease_ends,
	.after_death = next_lease_ends,
};

static void deleted_if_set(bool completed)
{
	int64_t ttl = 0;
	int32_t permits = 0;

	if (shmcoord_object_ttl(segment, POOL, &ttl) == 0 && ttl == SHMCOORD_FOREVER)
		require(!completed);
	else
		await(shmcoord_tick(segment) == 0 &&
		      shmcoord_sem_permits(pool, &permits) == -EIDRM);
}

static const struct scenario setting_an_expiry = {
	.arrange = make_pool_with_keeper,
	.prepare = attach,
	.operate = set_expiry,
	.after_death = deleted_if_set,
};

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(ticking),
		SCENARIO(leasing),
		SCENARIO(setting_an_expiry),
	};

	return RUN_TESTS(tests);
}
