// SPDX-License-Identifier: MIT
// Sleeping, waking and handing over a mutex (lib/waiting).
//
// The release is a plain store, which waits in a buffer while the releaser reads the gate. One
// process may be stopped at any step for any time, or killed and buried. A free mutex must reach
// a running waiter within two ticks of SC_ALERT, without the periodic look, and no waiter is served
// before an older one that sleeps deeply.
//
// Time passes only when nothing else can happen. Tickets are the waiters' numbers, records are not
// reused, and the closing of the gate is left out: a running process may always overtake. Searches
// are bounded by -L, the number of preemptions; a stop counts as one.
//
// holds: -L2 -DWAITERS=2 -DVICTIM=HOLDER
// holds: -L2 -DWAITERS=2 -DVICTIM=1
// holds: -L2 -DWAITERS=2 -DVICTIM=2
// holds: -L2 -DWAITERS=3 -DTHREADS -DQUITTER=2
// fails: -L1 -DWAITERS=2 -DBUG_LONG_FIRST_SLEEP
// fails: -L1 -DWAITERS=2 -DVICTIM=1 -DBUG_NO_DEPUTY
// fails: -L2 -DWAITERS=2 -DVICTIM=1 -DBUG_LOOKING_DEPUTY_LEFT_ALONE
// fails: -L1 -DWAITERS=2 -DVICTIM=HOLDER -DBUG_NO_ROUSING
// fails: -L2 -DWAITERS=2 -DVICTIM=HOLDER -DBUG_DOZES_WITHOUT_NOTICE
// fails: -L1 -DWAITERS=2 -DVICTIM=2 -DBUG_SLOW_LOOK_TRUSTED
// fails: -L2 -DWAITERS=3 -DTHREADS -DQUITTER=2 -DBUG_SUCCESSOR_NOT_CHECKED

#define self _pid
#define HOLDER (WAITERS + 1)
#ifndef QUITTER
#define QUITTER 0
#endif

#define FRONT(word) ((word) & 3)
#define ARMED 4
#define DOZING 8

// When a waiter is due, or its sleep ends: over SC_GRACE ago, now, FIRST_SLEEP, SC_ALERT, PERIOD.
#define LATE 0
#define NOW 1
#define BRIEF 2
#define SOON 3
#define FAR 4

byte gate;
byte deputy;
byte tickets;
byte owner = HOLDER;
bool buffered; // the store that frees it

bool queued[4];
byte due[4];
bool signalled[4]; // since its last look began
byte sleep[4];     // 0 while it is out of its futex
bool alert[4];     // before its alert_until

byte stopped;
byte disturbed;
short biding; // a bit for each process that waits for the clock
byte idle; // ticks for which the mutex has been free beside a running waiter

#ifdef THREADS
#define APART(one, other) false
#else
#define APART(one, other) (one != other)
#endif
#define READY(who) (queued[who] && due[who] != LATE)
#define FIT(who, unless) (READY(who) && (unless == 0 || APART(who, unless)))
// oldest() and follow()
#define OLDEST(unless) (FIT(1, unless) -> 1 : (FIT(2, unless) -> 2 : (FIT(3, unless) -> 3 : 0)))
#define ASLEEP(who) (sleep[who] != 0 && stopped != who)
#define PASSED(who) (who < self && sleep[who] == FAR && due[who] == FAR && disturbed != who)

// sc_waiter_signal(). It counts a dozing waiter that was not in its futex as silent.
inline signal(who)
{
	atomic { was = due[who]; signalled[who] = queued[who] };
	atomic { silent = silent || (was == FAR && !ASLEEP(who)); sleep[who] = 0 };
	atomic { due[who] = (was > NOW && due[who] == was && signalled[who] -> NOW : due[who]); was = 0 }
}

// sc_queue_wake_all()
inline wake_all()
{
	do
	:: atomic { each < WAITERS -> each++ }; if :: queued[each] -> signal(each) :: else fi
	:: atomic { each == WAITERS -> each = 0; silent = false }; break
	od
}

// stir(), with alert() and deputy_for()
inline stir(at_once)
{
	atomic { seen = gate };
	if
	:: at_once || (seen & DOZING) || due[front] == FAR -> signal(front)
	:: else
	fi;
#ifndef BUG_NO_DEPUTY
	atomic {
		deputy = (deputy == 0 || FIT(deputy, front) -> deputy : OLDEST(front));
#ifdef BUG_LOOKING_DEPUTY_LEFT_ALONE
		next = (!silent && due[deputy] == FAR -> deputy : 0)
#else
		next = (!silent && (due[deputy] == FAR || (at_once && due[deputy] <= NOW)) -> deputy : 0)
#endif
	};
	if
	:: next != 0 -> signal(next)
	:: else
	fi;
	if
	:: silent -> wake_all()
	:: else
	fi;
#endif
	atomic {
		gate = (gate == seen && FRONT(seen) == front -> gate & ~DOZING : gate);
		seen = 0; next = 0; silent = false
	}
}

#define SETTLED(caller) (caller == 0 -> front != 0 || FRONT(seen) == 0 : front != 0 && front <= caller)

// sc_queue_settle(), which leaves the front in `front`
inline settle(caller)
{
	do
	:: atomic { seen = gate; front = (READY(FRONT(gate)) || FRONT(gate) == caller -> FRONT(gate) : 0) };
		if
		:: atomic {
			SETTLED(caller) ->
			seen = 0
		}; break
		:: atomic {
			!SETTLED(caller) ->
			next = (front != 0 || FRONT(seen) == 0 -> caller : OLDEST(0));
			stalled = front == 0 && queued[FRONT(seen)]
		};
			atomic { // appoint()
				if
				:: gate == seen ->
					gate = (next == 0 || next == caller -> next : next + DOZING);
					appointed = next != 0 && next != caller
				:: else -> stalled = false
				fi;
				seen = 0; next = 0; front = 0
			};
			if
			:: atomic { stalled -> stalled = false }; wake_all()
			:: !stalled
			fi
		fi
	od
}

// stir_front(). The stir within sc_queue_settle() and the one after it are taken together.
inline stir_front(at_once)
{
	settle(0);
	if
	:: front != 0 -> stir((at_once || appointed))
	:: else
	fi;
	atomic { front = 0; appointed = false }
}

// sc_queue_wake()
inline wake()
{
	atomic { !buffered -> gate = gate & ~ARMED };
	stir_front(true)
}

// sc_latch_release()
inline release()
{
#ifndef BUG_NO_ROUSING
	if
	:: gate & DOZING -> stir_front(false)
	:: else
	fi;
#endif
	buffered = true;
	if
	:: gate & ARMED -> wake()
	:: else
	fi
}

// sc_latch_take()
inline take()
{
	atomic {
		if
		:: owner == 0 ->
			owner = self; idle = 0;
			assert(self == disturbed || !(PASSED(1) || PASSED(2)))
		:: else
		fi
	}
}

// look_as_front()
inline look_as_front()
{
	take();
	if
	:: owner == self && !buffered -> goto leave
	:: else
	fi;
	atomic { seen = (FRONT(gate) == self -> gate : 0); gate = (seen != 0 -> gate | ARMED : gate) };
	take();
	if
	:: owner == self && !buffered -> goto leave
	:: else
	fi;
	atomic {
		until = (alert[self] -> SOON : FAR);
#ifndef BUG_LONG_FIRST_SLEEP
		until = (seen & ARMED -> until : BRIEF);
#else
		until = FAR;
#endif
		gate = (FRONT(gate) != self -> gate : (until == FAR -> gate | DOZING : gate & ~DOZING));
#if !defined(BUG_DOZES_WITHOUT_NOTICE) && !defined(BUG_LONG_FIRST_SLEEP)
		until = (until == FAR && !(seen & DOZING) -> SOON : until);
#endif
		seen = 0
	}
}

// look_from_behind(), with sc_queue_volunteer()
inline look_from_behind()
{
	atomic {
		deputy = (!FIT(deputy, front) && FIT(self, front) -> self : deputy);
		until = (alert[self] || (deputy == self && due[front] <= NOW) -> SOON : FAR);
		front = 0
	};
	if
	:: atomic { deputy == self && owner == 0 -> until = SOON }; stir_front(false)
	:: deputy != self || owner != 0
	fi
}

#define STIRRER byte seen, front, next, was, each; bool silent, stalled, appointed

// Spin's `timeout` holds only when nothing else can move. So what may come at any step, or after any
// time, first lets some ticks pass.
inline bide()
{
	do
	:: break
	:: atomic { biding = biding | 1 << _pid }; !(biding >> _pid & 1)
	od
}

active proctype clock()
{
	byte who;
	do
	:: atomic {
		timeout && (sleep[1] == BRIEF || sleep[2] == BRIEF || sleep[3] == BRIEF) ->
		for (who : 1 .. WAITERS) { sleep[who] = (sleep[who] == BRIEF -> 0 : sleep[who]) };
		who = 0; biding = 0
	}
	:: atomic {
		timeout && sleep[1] != BRIEF && sleep[2] != BRIEF && sleep[3] != BRIEF ->
		idle = (owner == 0 && (ASLEEP(1) || ASLEEP(2) || ASLEEP(3)) -> idle + 1 : 0);
		assert(idle <= 2);
		for (who : 1 .. WAITERS) {
			alert[who] = false;
			sleep[who] = (sleep[who] == SOON -> 0 : sleep[who]);
			due[who] = (due[who] == FAR -> FAR : (due[who] == SOON -> NOW : LATE))
		};
		who = 0; biding = 0
	}
	od
}

active [WAITERS] proctype waiter() provided (stopped != _pid)
{
	STIRRER;
	byte until;
	// sc_request_begin()
	atomic { tickets == self - 1 -> tickets++; queued[self] = true; due[self] = NOW; alert[self] = true };
	do // sc_request_look()
	:: atomic { alert[self] = alert[self] || signalled[self]; signalled[self] = false; due[self] = NOW };
		settle(self);
		if
		:: atomic { appointed && front != 0 -> appointed = false }; stir(true)
		:: atomic { !appointed || front == 0 -> appointed = false }
		fi;
		if
		:: atomic { front == self -> front = 0 }; look_as_front()
		:: front != self -> look_from_behind()
		fi;
		if
		:: self == QUITTER -> break
		:: atomic {
#ifndef BUG_SLOW_LOOK_TRUSTED
			until = (due[self] == LATE && until == FAR -> SOON : until);
#endif
			due[self] = until
		}
		fi;
		atomic { sleep[self] = (signalled[self] -> 0 : until); until = 0 };
		sleep[self] == 0
	od;
leave: // sc_queue_leave()
	atomic {
		queued[self] = false; due[self] = LATE;
		signalled[self] = false; alert[self] = false; until = 0; seen = 0
	};
	do
	:: atomic { FRONT(gate) == self -> seen = gate; front = OLDEST(0) };
		if
		:: atomic { gate == seen -> gate = (front != 0 -> front + DOZING : 0); seen = 0; appointed = true };
#ifdef BUG_SUCCESSOR_NOT_CHECKED
			if
			:: front != 0 -> stir(true); atomic { front = 0; appointed = false }; goto left
			:: else
			fi;
#endif
			break
		:: atomic { gate != seen -> seen = 0; front = 0 }
		fi
	:: FRONT(gate) != self -> break
	od;
	if
	:: appointed || deputy == self -> stir_front(false)
	:: else
	fi;
left:
	if
	:: owner == self -> release()
	:: else
	fi
}

active proctype holder() provided (stopped != _pid)
{
	STIRRER;
	bide();
	release()
}

active proctype cache()
{
	do
	:: atomic { buffered -> buffered = false; owner = 0 }
	od
}

#ifdef VICTIM
active proctype fate()
{
	STIRRER;
	bide();
	atomic { stopped = VICTIM; disturbed = VICTIM };
	atomic { biding = biding | 1 << _pid }; !(biding >> _pid & 1);
	bide();
	if
	:: atomic { stopped = 0; idle = 0 }
	:: atomic { // sc_waiter_sweep() and sc_latch_sweep()
			!buffered ->
			queued[VICTIM % HOLDER] = false; due[VICTIM % HOLDER] = LATE; sleep[VICTIM % HOLDER] = 0;
			tickets = (tickets == VICTIM - 1 -> VICTIM : tickets)
		};
		atomic { owner = (owner == VICTIM -> 0 : owner) };
		wake()
	fi
}
#endif
