// SPDX-License-Identifier: MIT
// A semaphore's slots, with single grants, batches and a shrink (lib/primitives/sem).
//
// Three permits shrink to two while one process asks for one, another for two detached ones, and
// a bystander may hold the highest. No slot has two holders, no grant exceeds the limit, a batch is
// whole or void, and nothing leaks. Leases, labels and lists to release are left out.
//
// holds: -DATTEMPTS=1
// holds: -DVICTIM=SEVERAL -DABSENT=SINGLE
// holds: -DVICTIM=SEVERAL -DABSENT=SHRINKER
// holds: -DVICTIM=SINGLE -DABSENT=SEVERAL
// holds: -DVICTIM=SHRINKER -DABSENT=SINGLE
// large: -DVICTIM=SHRINKER
// fails: -DATTEMPTS=1 -DBUG_LIMIT_NOT_REREAD
// fails: -DABSENT=SINGLE -DBUG_NO_RECOUNT
// fails: -DABSENT=SINGLE -DBUG_SHRINK_IGNORES_BATCH
// fails: -DABSENT=SINGLE -DBUG_CLAIM_FREED_BY_LOW_WORD
// fails: -DVICTIM=SEVERAL -DABSENT=SINGLE -DBUG_CLOSED_BEFORE_COMPLETE

#define NOBODY 0
#define SINGLE 1
#define SEVERAL 2
#define SHRINKER 3
#define DETACHED 4
#define BYSTANDER 5

#define SLOTS 3
#define SHRUNK 2
#ifndef ABSENT
#define ABSENT NOBODY
#endif
#ifndef ATTEMPTS
#define ATTEMPTS 2
#endif

// A slot and the batch word: an owner, a flag, and for a claim or the word, the batch's number.
// Nobody holds a slot twice here, so the owner stands in for the generation.
#define OWNER(word) ((word) & 7)
#define CLAIMED 8
#define OPEN 8
#define NUMBER(word) ((word) >> 4)
#define CLOSED(word) ((word) & ~15)
// The limit word. Its values never repeat, which stands in for the count of changes.
#define RECOUNT 4
#define LIMIT(word) ((word) & 3)

byte slot[SLOTS];
byte batch;
byte limit = SLOTS;

byte dead;
#define RUNS(who) (who != ABSENT && who != dead)
byte holder[SLOTS]; // whose grant has committed
byte allowed = SLOTS; // the limit, once its change has returned
#define HELD ((holder[0] != 0) + (holder[1] != 0) + (holder[2] != 0))

inline note_grant(which, owner)
{
	assert(holder[which] == NOBODY);
	holder[which] = owner;
	assert(HELD <= allowed)
}

// sc_permit_free()
#ifdef BUG_CLAIM_FREED_BY_LOW_WORD
#define STILL(which, state) ((slot[which] & 15) == (state & 15))
#else
#define STILL(which, state) (slot[which] == state)
#endif

// sc_batch_complete(), with sc_batch_resolve()
inline complete(which)
{
	do
	:: atomic { !(slot[which] & CLAIMED) -> state = 0; resolved = 0 }; break
	:: atomic { slot[which] & CLAIMED -> state = slot[which] };
		atomic {
			if
			:: OWNER(batch) == NOBODY || NUMBER(batch) != NUMBER(state) -> resolved = 0
			:: else -> resolved = (batch & OPEN -> state : OWNER(batch))
			fi
		};
		if
		:: atomic {
			resolved == state || (resolved == 0 -> STILL(which, state) : slot[which] == state) ->
			if
			:: resolved != state -> slot[which] = resolved
			:: else
			fi;
			state = 0; resolved = 0
		}; break
		:: atomic {
			resolved != state && !(resolved == 0 -> STILL(which, state) : slot[which] == state) ->
			state = 0; resolved = 0
		}
		fi
	od
}

inline close(expected)
{
	atomic { batch = (batch == expected -> CLOSED(batch) : batch); expected = 0 }
}

// take_over(), of a word that has just been read. A swap that fails changes nothing, so only the
// one that succeeds is modelled. Patience may run out at any time, as the owner may be stopped.
inline take_over(when)
{
	atomic {
		OWNER(batch) != NOBODY && when ->
		word = (batch & OPEN -> 0 : batch);
#ifdef BUG_CLOSED_BEFORE_COMPLETE
		batch = CLOSED(batch)
#else
		batch = (batch & OPEN -> CLOSED(batch) : batch)
#endif
	};
	complete(0);
	complete(1);
	complete(2);
	close(word)
}

// sc_batch_settle()
inline settle()
{
	if
	:: OWNER(batch) == NOBODY
	:: take_over(true)
	fi
}

// count_taken()
inline count_taken(from)
{
	atomic { i = from; taken = 0 };
	do
	:: atomic { i < SLOTS -> taken = taken + (OWNER(slot[i]) != NOBODY); i++ }
	:: atomic { i == SLOTS -> i = 0 }; break
	od
}

// sc_sem_take_batch(): sc_batch_open(), read_limit(), claim() and commit()
inline take_batch(count, owner)
{
	do
	:: atomic { OWNER(batch) == NOBODY -> batch = batch + 16 + OPEN + self; own = batch }; break
	:: take_over(true)
	od;

	seen = limit;
	if
	:: seen & RECOUNT ->
		count_taken(LIMIT(seen));
		atomic { limit = (taken == 0 && limit == seen -> LIMIT(seen) : limit); taken = 0 };
		seen = limit
	:: else
	fi;

	do
	:: atomic {
		i < LIMIT(seen) && taken < count ->
		if
		:: slot[i] == 0 -> slot[i] = own; mine = mine | 1 << i; taken++
		:: else
		fi;
		i++
	}
	:: atomic { i == LIMIT(seen) || taken == count -> won = taken == count; i = 0; taken = 0 }; break
	od;
#ifndef BUG_NO_RECOUNT
	if
	:: won && (seen & RECOUNT) -> count_taken(0); atomic { won = taken <= LIMIT(seen); taken = 0 }
	:: else
	fi;
#endif

	atomic { won = won && limit == seen; seen = 0 };
	atomic {
		won = won && batch == own;
		if
		:: won ->
			batch = CLOSED(own) + owner;
			own = batch;
			for (i : 0 .. SLOTS - 1) {
				if
				:: mine >> i & 1 -> note_grant(i, owner)
				:: else
				fi
			};
			i = 0
		:: else -> batch = (batch == own -> CLOSED(batch) : batch); own = 0
		fi
	};
	do
	:: atomic { mine != 0 -> i = (mine & 1 -> 0 : (mine & 2 -> 1 : 2)); mine = mine & mine - 1 };
		complete(i)
	:: atomic { mine == 0 -> i = 0 }; break
	od;
	close(own)
}

// take_one(), grant() and undo_grant()
inline take_one()
{
	if
	:: atomic { slot[0] == 0 -> i = 0; slot[0] = self }
	:: atomic { slot[1] == 0 && LIMIT(seen) > 1 -> i = 1; slot[1] = self }
	:: atomic { slot[2] == 0 && LIMIT(seen) > 2 -> i = 2; slot[2] = self }
	:: goto done
	fi;
	if
#ifdef BUG_LIMIT_NOT_REREAD
	:: atomic { won = true; note_grant(i, self); i = 0; seen = 0 }
#else
	:: atomic { limit == seen -> won = true; note_grant(i, self); i = 0; seen = 0 }
	:: limit != seen -> atomic { slot[i] = 0; i = 0; seen = 0 }
#endif
	fi
}

#define HELPER byte state, resolved, word
#define ACQUIRER HELPER, own, seen, mine, taken, i, attempts; bool won

proctype single(byte self) provided (RUNS(SINGLE))
{
	ACQUIRER;
	seen = limit;
	if
	:: !(seen & RECOUNT) -> take_one()
	:: atomic { seen & RECOUNT -> seen = 0 }; take_batch(1, self)
	fi;
done:
	skip
}

proctype several(byte self) provided (RUNS(SEVERAL))
{
	ACQUIRER;
	do
	:: atomic { !won && attempts < ATTEMPTS -> attempts++ }; take_batch(2, DETACHED)
	:: atomic { won || attempts == ATTEMPTS -> attempts = 0 }; break
	od
}

// sc_limit_change()
proctype shrinker() provided (RUNS(SHRINKER))
{
	HELPER;
	limit = SHRUNK + RECOUNT;
#ifndef BUG_SHRINK_IGNORES_BATCH
	settle();
#endif
	allowed = SHRUNK
}

#ifdef VICTIM
// Kills the victim at any step, then runs sweep(): sc_batch_sweep() and sweep_slot().
proctype burier()
{
	HELPER, i;
	dead = VICTIM;
	if
	:: take_over((!(batch & OPEN) || OWNER(batch) == dead))
	:: OWNER(batch) == NOBODY || ((batch & OPEN) && OWNER(batch) != dead)
	fi;
	do
	:: i < SLOTS && OWNER(slot[i]) == dead ->
		complete(i);
		atomic {
			if
			:: slot[i] == dead -> slot[i] = 0; holder[i] = NOBODY
			:: else
			fi
		}
	:: atomic { i < SLOTS && OWNER(slot[i]) != dead -> i++ }
	:: i == SLOTS -> break
	od
}
#endif

init
{
	atomic {
		if
		:: slot[2] = BYSTANDER; holder[2] = BYSTANDER
		:: true
		fi;
		run single(SINGLE);
		run several(SEVERAL);
		run shrinker();
#ifdef VICTIM
		run burier()
#endif
	};
	do
	:: atomic { slot[2] == BYSTANDER -> slot[2] = 0; holder[2] = NOBODY }
	:: timeout -> break
	od;
	assert(slot[0] == holder[0] && slot[1] == holder[1] && slot[2] == holder[2]);
	assert(OWNER(batch) == NOBODY)
}
