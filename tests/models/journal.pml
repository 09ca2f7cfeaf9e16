// SPDX-License-Identifier: MIT
// Appending to a ring and reading it (lib/ring).
//
// Frames of several lengths lap a ring of three blocks. The writer's stores reach memory in any
// order that its fences allow, and it may be killed at any step, whereupon another takes the latch.
// The reader waits for nobody. It shows only whole, committed frames under their own numbers, and
// skips only what the floor has passed. Its loads stay in order; power cuts are left out.
//
// holds: -DAPPENDS=3
// fails: -DAPPENDS=3 -DBUG_NO_FENCE_AFTER_FLOOR
// fails: -DAPPENDS=3 -DBUG_RELAXED_COMMIT
// fails: -DAPPENDS=3 -DBUG_COPY_NOT_VALIDATED
// fails: -DAPPENDS=3 -DBUG_MARK_NOT_VALIDATED
// fails: -DAPPENDS=3 -DBUG_FLOOR_LOWERED_AFTER_DEATH

#define BLOCK 2
#define BLOCKS 3
#define WORDS (BLOCK * BLOCKS)

// Memory: the ring's words, its marks, and the control words.
#define WORD(at) ((at) % WORDS)
#define MARK(block) (WORDS + (block) % BLOCKS)
#define FLOOR (WORDS + BLOCKS)
#define COMMIT (FLOOR + 1)
#define CELLS (COMMIT + 1)
// A place, as in a mark or the commit word. Every word of a frame says whose it is, and how long.
#define PLACE(at, seq) ((at) * 8 + (seq))
#define AT(place) ((place) / 8)
#define SEQ(place) ((place) % 8)
#define FRAME(attempt, words) ((attempt) * 8 + (words))
#define LENGTH(frame) ((frame) % 8)
// sc_ring_intact()
#define INTACT(at) (memory[FLOOR] <= (at) / BLOCK)

byte memory[CELLS];
byte buffer[CELLS];
short buffered; // a bit for each cell
#define FENCE (buffered == 0)

byte attempts;
byte writing = 1; // who has the latch
byte committed[APPENDS];
byte starts[APPENDS];

inline store(cell, value)
{
	buffer[cell] = value;
	buffered = buffered | 1 << (cell)
}

#define DRAIN(cell) \
	:: atomic { buffered >> cell & 1 -> memory[cell] = buffer[cell]; buffer[cell] = 0; \
		buffered = buffered & ~(1 << cell) }

active proctype cache()
{
	do
	DRAIN(0) DRAIN(1) DRAIN(2) DRAIN(3) DRAIN(4) DRAIN(5) DRAIN(6) DRAIN(7) DRAIN(8) DRAIN(9)
	DRAIN(10)
	od
}

// sc_ring_append_sized(): make_room(), sc_frame_put() and commit()
active [2] proctype writer() provided (writing == _pid)
{
	byte head, end, at;
	do
	:: atomic {
			FENCE && attempts < APPENDS -> // as taking the latch is
			attempts++;
			head = memory[COMMIT];
			at = AT(head);
			if
			:: end = at + 2
			:: end = at + 3
			:: end = at + 4
			fi
		};
		atomic {
			if
#ifdef BUG_FLOOR_LOWERED_AFTER_DEATH
			:: end / BLOCK + 1 >= BLOCKS -> store(FLOOR, end / BLOCK + 1 - BLOCKS)
#else
			:: end / BLOCK + 1 > memory[FLOOR] + BLOCKS -> store(FLOOR, end / BLOCK + 1 - BLOCKS)
#endif
			:: else
			fi
		};
#ifndef BUG_NO_FENCE_AFTER_FLOOR
		FENCE;
#endif
		// One step will do, as the buffer lets them out one by one, and a kill may drop any.
		atomic {
			for (at : AT(head) .. end - 1) { store(WORD(at), FRAME(attempts, end - AT(head))) };
			for (at : AT(head) / BLOCK + 1 .. end / BLOCK) {
				store(MARK(at), PLACE(end, SEQ(head) + 1))
			};
			at = 0
		};
		atomic {
#ifndef BUG_RELAXED_COMMIT
			FENCE;
#endif
			store(COMMIT, PLACE(end, SEQ(head) + 1));
			committed[SEQ(head)] = FRAME(attempts, end - AT(head));
			starts[SEQ(head)] = AT(head);
			head = 0; end = 0
		}
	od
}

active proctype reader()
{
	byte place, head, floor, mark, frame, at;
	bool whole;
	do
	:: atomic { AT(place) >= AT(head) && memory[COMMIT] != head -> head = memory[COMMIT] }
	:: atomic { AT(place) < AT(head) -> frame = memory[WORD(AT(place))] }; // fill()
		if
		:: atomic {
				INTACT(AT(place)) ->
				assert(LENGTH(frame) > 0 && AT(place) + LENGTH(frame) <= AT(head));
				at = AT(place);
				whole = true
			};
			do // copy_window()
			:: atomic {
				at < AT(place) + LENGTH(frame) ->
				whole = whole && memory[WORD(at)] == committed[SEQ(place)];
				at++
			}
			:: atomic {
				at == AT(place) + LENGTH(frame) ->
				if
#ifdef BUG_COPY_NOT_VALIDATED
				:: true ->
#else
				:: INTACT(AT(place)) ->
#endif
					assert(whole && starts[SEQ(place)] == AT(place));
					place = PLACE(at, SEQ(place) + 1)
				:: else
				fi;
				at = 0; frame = 0; whole = false
			}; break
			od
		:: atomic { !INTACT(AT(place)) -> frame = 0 };
			do // sc_ring_span()
			:: floor = memory[FLOOR];
				mark = memory[MARK(floor)];
				if
#ifdef BUG_MARK_NOT_VALIDATED
				:: break
#else
				:: INTACT(floor * BLOCK) -> break
				:: atomic { !INTACT(floor * BLOCK) -> floor = 0; mark = 0 }
#endif
				fi
			od;
			atomic {
				assert(SEQ(mark) > SEQ(place) && AT(mark) <= AT(memory[COMMIT]));
				assert(!INTACT(starts[SEQ(mark) - 1]));
				place = mark; floor = 0; mark = 0
			}
		fi
	od
}

// Kills the first writer, with whatever it has not stored yet.
init
{
	byte cell;
	atomic {
		writing = 2;
		for (cell : 0 .. CELLS - 1) { buffer[cell] = 0 };
		buffered = 0
	}
}
