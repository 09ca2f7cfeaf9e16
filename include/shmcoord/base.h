/* SPDX-License-Identifier: MIT */
/* Part of <shmcoord.h>: durations, flags, limits, errors and ids. */

/* Durations are int64_t nanoseconds. A wait of 0 or less tries once. */
#define SHMCOORD_MS(n) ((int64_t)((n)*INT64_C(1000000)))
#define SHMCOORD_SEC(n) ((int64_t)((n)*INT64_C(1000000000)))
#define SHMCOORD_FOREVER INT64_MAX

/* Marks the calls so short that a detour through the PLT would add a tenth to them. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
#define SHMCOORD_DIRECT __attribute__((__noplt__))
#else
#define SHMCOORD_DIRECT
#endif

/* For every open call: fail with -ENOENT rather than create. */
#define SHMCOORD_EXISTING 0x1U

#define SHMCOORD_NAME_MAX 255          /* bytes in an object's name */
#define SHMCOORD_PARTICIPANTS_MAX 4096 /* handles attached to a segment */
#define SHMCOORD_OBJECTS_MAX 65536     /* objects in a segment */
#define SHMCOORD_WAITERS_MAX 65536     /* requests waiting in a segment */

enum shmcoord_kind {
	SHMCOORD_KIND_SEM = 1,
	SHMCOORD_KIND_MUTEX = 2,
	SHMCOORD_KIND_LOCK = 3,
	SHMCOORD_KIND_JOURNAL = 4,
	SHMCOORD_KIND_WHEEL = 5
};

/* Names one grant of a permit, or one task. It is never used again. */
struct shmcoord_id {
	uint64_t word[2];
};

/* Room for an id as text: 32 hex digits and a NUL. */
#define SHMCOORD_ID_TEXT_SIZE 33

/**
 * Get the library's version.
 *
 * Returns a static string such as "1.0.0".
 */
const char *shmcoord_version(void);

/**
 * Explain this thread's last failure.
 *
 * Returns a sentence that names the cause and the remedy, or "" if no call has
 * failed. It is valid until this thread's next failure. It may quote names and
 * paths byte for byte, so escape it before it reaches a terminal.
 */
const char *shmcoord_last_error(void);

/**
 * Name a kind of object.
 *
 * Returns "semaphore", "mutex", "lock", "journal", "wheel" or "unknown".
 */
const char *shmcoord_kind_name(enum shmcoord_kind kind);

/**
 * Write an id as text.
 *
 * `text` receives 32 lower-case hex digits and a NUL.
 */
void shmcoord_id_format(const struct shmcoord_id *id, char text[SHMCOORD_ID_TEXT_SIZE]);

/**
 * Read an id from text.
 *
 * Letter case and surrounding white space do not matter.
 *
 * Returns 0, or:
 * -EINVAL: `text` is not 32 hex digits.
 */
int shmcoord_id_parse(const char *text, struct shmcoord_id *out);
