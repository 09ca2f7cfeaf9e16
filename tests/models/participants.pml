// SPDX-License-Identifier: MIT
// The death, burial and reuse of one participant's index (lib/participants, services/recovery.c).
//
// Joiners compete for the index, and take a hold. Each may be killed at any step: its keeper's mark
// comes first, and it goes on writing until its lock drops. Two buriers work beside them. A hold
// passes on only from one that can write no more. And with everybody stopped or killed at any step,
// one more burier frees what the dead had.
//
// holds: -DJOINERS=2
// fails: -DJOINERS=2 -DBUG_MARK_TAKEN_FOR_DEATH
// fails: -DJOINERS=2 -DBUG_CLAIM_BEFORE_LOCK
// fails: -DJOINERS=2 -DBUG_RIVALS_SHARE_A_LIFE
// fails: -DJOINERS=2 -DBUG_LIFE_CHECKED_BEFORE_HOLD
// fails: -DJOINERS=2 -DBUG_NO_GENERATION
// fails: -DJOINERS=2 -DBUG_VACATED_BEFORE_SWEEP

#define NOBODY JOINERS
#define self _pid
#define victim (_pid - JOINERS)

// The life word.
byte life;
bool marked;
byte last_life;
// The hold: whether the index owns it, under a generation.
byte hold;
// The life whose byte each joiner has locked, or 0.
byte lock[3];
#define LOCKED(which) (lock[0] == which || lock[1] == which || lock[2] == which)

bool gone[JOINERS + 1];
byte claimant = NOBODY;
byte holder = NOBODY;
bool halted;

// try_claim()
inline claim()
{
	atomic { won = life == seen; if :: won -> life = own; claimant = self :: else fi }
}

active [JOINERS] proctype joiner() provided (!gone[_pid] && !halted)
{
	byte seen, own;
	bool won;
	atomic { life % 2 == 0 -> seen = life };
#ifdef BUG_RIVALS_SHARE_A_LIFE
	own = seen + 1;
#else
	atomic { own = last_life + 1; last_life = last_life + 2 };
#endif
#ifdef BUG_CLAIM_BEFORE_LOCK
	claim();
	lock[self] = own;
#else
	atomic { !LOCKED(own) -> lock[self] = own };
	claim();
#endif
	if
	:: won -> atomic {
			assert(hold % 2 == 0 && life == own);
#ifdef BUG_NO_GENERATION
			hold = 1;
#else
			hold = hold + 3;
#endif
			holder = self
		}
	:: else -> lock[self] = 0
	fi
}

// The kernel's part: sc_exit_notice_arm()'s mark, if there is a keeper, and then the lock.
active [JOINERS] proctype killer() provided (!halted)
{
	if
	:: atomic { claimant == victim && life % 2 == 1 -> marked = true }
	:: true
	fi;
	atomic { gone[victim] = true; lock[victim] = 0 }
}

// sc_participant_vacate()
inline vacate()
{
	atomic { if :: life == dead -> life++; marked = false :: else fi }
}

// sc_hold_ends_with() and sc_latch_sweep()
inline sweep()
{
#ifdef BUG_LIFE_CHECKED_BEFORE_HOLD
	ends = life == dead;
	state = hold;
#else
	state = hold;
	ends = life == dead;
#endif
	atomic {
		if
		:: ends && state % 2 == 1 && hold == state -> assert(gone[holder]); hold--; holder = NOBODY
		:: else
		fi;
		state = 0; ends = false
	}
}

// sc_reap() and sc_recover_from_death()
inline reap()
{
	dead = life;
	if
#ifdef BUG_MARK_TAKEN_FOR_DEATH
	:: dead % 2 == 1 && (marked || !LOCKED(dead)) ->
#else
	:: dead % 2 == 1 && !LOCKED(dead) ->
#endif
#ifdef BUG_VACATED_BEFORE_SWEEP
		vacate();
		sweep()
#else
		sweep();
		vacate()
#endif
	:: else
	fi;
	dead = 0
}

active [2] proctype burier() provided (!halted)
{
	byte dead, state;
	bool ends;
	do
	:: reap()
	od
}

init
{
	byte dead, state;
	bool ends;
	atomic {
		halted = true;
		reap();
		assert(!gone[holder] && !(gone[claimant] && life % 2 == 1))
	}
}
