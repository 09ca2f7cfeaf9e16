/* SPDX-License-Identifier: MIT */
#include "sandbox.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define BOOT_TIME SHMCOORD_SEC(1000)
#define WALL_CLOCK_AT_BOOT SHMCOORD_SEC(1800000000)
#define CLOCK_READ_TAKES 500

/* Every call of a trial may wait out a stopped process, and still take less in all. */
#define SLEEP_MAX SHMCOORD_SEC(1000)
#define SLEEPS_MAX 100000
#define SPIN_MAX_SECONDS 3

#define MARGIN ((size_t)SHMCOORD_SIZE_MAX)
#define PLOT (MARGIN + SANDBOX_SEGMENT_SIZE + MARGIN)

/* A sanitizer calls some of these before it is ready to check them. */
#define REPLACEMENT __attribute__((no_sanitize("address", "undefined")))

static _Thread_local bool inside;
static int64_t clock_now;
static int64_t slept;
static int sleeps;
static unsigned char last_random;
static void (*at_sleep)(void);

void give_up(const char *file, int line, const char *text)
{
	(void)fprintf(stderr, "%s:%d: not true: %s (the last error: %s)\n", file, line, text,
		      shmcoord_last_error());
	abort();
}

static void on_spin(int number)
{
	static const char message[] = "the trial spins\n";

	(void)number;
	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	abort();
}

static void limit_processor_time(time_t seconds)
{
	expect(sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_spin}, NULL) == 0);
	expect(setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL) == 0);
}

void sandbox_enter(int64_t time)
{
	expect(unlink(sandbox_path()) == 0 || errno == ENOENT);
	limit_processor_time(SPIN_MAX_SECONDS);
	inside = true;
	clock_now = BOOT_TIME + time;
	slept = 0;
	sleeps = 0;
	last_random = 0;
}

void sandbox_leave(void)
{
	inside = false;
	limit_processor_time(0);
	expect(unlink(sandbox_path()) == 0 || errno == ENOENT);
}

const char *sandbox_path(void)
{
	const char *path = getenv("SANDBOX_SEGMENT");

	expect(path && path[0] == '/');
	return path;
}

void sandbox_pass_time(int64_t duration)
{
	clock_now += duration;
}

void sandbox_at_next_sleep(void (*action)(void))
{
	at_sleep = action;
}

struct shmcoord *sandbox_open(uint64_t flags)
{
	const struct shmcoord_options options = {.size = sizeof(options),
						 .flags = flags | SHMCOORD_NO_THREAD,
						 .max_size = SANDBOX_SEGMENT_SIZE};
	struct shmcoord *segment = NULL;

	return shmcoord_open(sandbox_path(), &options, &segment) == 0 ? segment : NULL;
}

static long simulate_sleep(const uint32_t *word, uint32_t expected, const struct timespec *until)
{
	void (*action)(void) = at_sleep;

	at_sleep = NULL;
	if (action)
		action();
	expect(++sleeps < SLEEPS_MAX);
	errno = *word == expected ? ETIMEDOUT : EAGAIN;
	const int64_t left = SHMCOORD_SEC(until->tv_sec) + until->tv_nsec - clock_now;
	if (errno == ETIMEDOUT && left > 0) {
		expect(left < SLEEP_MAX - slept);
		slept += left;
		clock_now += left;
	}
	return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
// NOLINTBEGIN(performance-no-int-to-ptr): system calls pass addresses as numbers

REPLACEMENT long syscall(long number, ...)
{
	static long (*real)(long, ...);
	long word[6];
	va_list arguments;

	va_start(arguments, number);
	for (size_t i = 0; i < COUNT(word); i++)
		word[i] = va_arg(arguments, long);
	va_end(arguments);
	if (inside && number == SYS_futex && (int)word[1] == FUTEX_WAIT_BITSET)
		return simulate_sleep((void *)word[0], (uint32_t)word[2], (void *)word[3]);
	if (!real)
		real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	return real(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

REPLACEMENT int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (!inside)
		return (int)syscall(SYS_clock_gettime, clock, time);
	int64_t now = clock_now += CLOCK_READ_TAKES;
	if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
		now += WALL_CLOCK_AT_BOOT;
	*time = (struct timespec){now / SHMCOORD_SEC(1), now % SHMCOORD_SEC(1)};
	return 0;
}

REPLACEMENT ssize_t getrandom(void *bytes, size_t size, unsigned flags)
{
	if (!inside)
		return syscall(SYS_getrandom, bytes, size, flags);
	for (size_t i = 0; i < size; i++)
		((unsigned char *)bytes)[i] = last_random += 167;
	return (ssize_t)size;
}

REPLACEMENT void *mmap(void *address, size_t size, int protection, int flags, int file,
		       off_t offset)
{
	if (inside && size == SANDBOX_SEGMENT_SIZE && file >= 0) {
		char *plot = (char *)syscall(SYS_mmap, NULL, PLOT, PROT_NONE,
					     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1L, 0L);
		expect(plot != MAP_FAILED);
		address = plot + MARGIN;
		flags |= MAP_FIXED;
	}
	return (void *)syscall(SYS_mmap, address, size, protection, flags, (long)file, offset);
}

REPLACEMENT int munmap(void *address, size_t size)
{
	if (inside && size == SANDBOX_SEGMENT_SIZE)
		return (int)syscall(SYS_munmap, (char *)address - MARGIN, PLOT);
	return (int)syscall(SYS_munmap, address, size);
}

// NOLINTEND(performance-no-int-to-ptr)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
