// SPDX-License-Identifier: MIT
// A TTL lock's handle, and what other parts of the library may ask of a lock.
#ifndef SC_PRIMITIVES_LOCK_LOCK_H
#define SC_PRIMITIVES_LOCK_LOCK_H

#include "objects/handle.h"
#include "objects/history.h"
#include "primitives/lock/card.h"

#include <string.h>

struct shmcoord_lock {
	struct sc_handle handle;
	_Atomic int64_t default_wait;
	uint64_t serial; // among this process's handles

	// The id that NULL stands for. It is right while `id_tag` is the handle's tag, and
	// threads that race to make it store the same words.
	_Atomic uint64_t id_tag;
	_Atomic uint32_t id_size;
	_Atomic uint64_t id[SC_OWN_CARD_WORDS];
};

extern const struct sc_kind sc_lock_kind;
extern const struct sc_transfer sc_lock_transfer;

// For a recipe. It takes no context.
int sc_lock_init(const struct sc_ref *ref, const void *context);

#define sc_fail_ttl()                                                                              \
	sc_fail_static(EINVAL, "a TTL must be longer than zero; SHMCOORD_FOREVER means none")

// Returns 0 or -EINVAL.
SC_INLINE int sc_locker_read(const char *text, struct sc_locker *out)
{
	size_t length = strnlen(text, SHMCOORD_LOCKER_SIZE);
	if (sc_unlikely(length == 0))
		return sc_fail_static(EINVAL, "the locker id is empty; give 1 to 255 bytes");
	if (sc_unlikely(length > SHMCOORD_LOCKER_MAX))
		return sc_fail_static(EINVAL, "the locker id is too long; give 1 to 255 bytes");
	// Word by word, as a load of what was stored in pieces would stall.
	size_t whole = length / 8;
	for (size_t i = 0; i < whole; i++) {
		uint64_t word = 0;
		memcpy(&word, text + i * 8, 8);
		// Or GCC makes the loop a string instruction, which takes 10 ns to start.
		__asm__("" : "+r"(word));
		out->words[i] = word;
	}
	uint64_t tail = 0;
	if (whole > 0) {
		// The last 8 bytes, less those already taken; in two shifts, as that may be all.
		memcpy(&tail, text + length - 8, 8);
		tail = tail >> 8 >> (56 - length % 8 * 8);
	} else {
		for (size_t i = length; i > 0; i--)
			tail = tail << 8 | (unsigned char)text[i - 1];
	}
	out->words[whole] = tail;
	out->size = (uint32_t)whole + 1;
	return 0;
}

void sc_lock_make_id(struct shmcoord_lock *lock);

// Begins a call for a locker: enters the handle, and reads the id.
SC_INLINE int sc_lock_enter(struct shmcoord_lock *lock, const char *text, struct sc_locker *out)
{
	int result = lock ? sc_handle_enter(&lock->handle) : sc_null_argument();
	if (sc_unlikely(result < 0))
		return result;
	if (text)
		return sc_locker_read(text, out);
	if (sc_unlikely(atomic_load(&lock->id_tag) != sc_peek(&lock->handle.tag)))
		sc_lock_make_id(lock);
	out->size = sc_peek(&lock->id_size);
	for (uint32_t i = 0; i < out->size; i++)
		out->words[i] = sc_peek(&lock->id[i]);
	return 0;
}

// A lock's last grant, as it was at one moment.
struct sc_grant {
	struct sc_state state;
	int64_t token; // 0 if there was none
	char locker[SHMCOORD_LOCKER_SIZE];
};

// It only reads, and needs no pin. The grant may have ended: see sc_lock_live().
int sc_lock_read(const struct sc_ref *ref, struct sc_grant *out);

// Frees the lock if its TTL has passed, and records that once. Returns its state after.
struct sc_state sc_lock_settle(const struct sc_ref *ref, int64_t now);

// Settles it, and raises its queue's deadline.
void sc_lock_expire(const struct sc_ref *ref, int64_t now);

// Frees the lock if `token` is its live grant, unless that has been prolonged or acquired again.
// Returns 0, -ESTALE or -EUCLEAN.
int sc_lock_release_token(const struct sc_ref *ref, uint64_t token);

// A grant, for an event. It is right if a swap of `state` succeeds afterwards.
static inline struct sc_held sc_lock_held(const struct sc_ref *ref, struct sc_state state)
{
	struct sc_card card = sc_card_at(ref, sc_lock_card(state));
	return (struct sc_held){.state = state,
				.serial = card.head ? (uint64_t)sc_card_token(card) : 0};
}

#endif
