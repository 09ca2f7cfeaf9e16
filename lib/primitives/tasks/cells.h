// SPDX-License-Identifier: MIT
// A task wheel's memory: a pool of cells, each a task, a handler's name, or more bytes of
// either. Only the cells are the truth. Storing one's state commits its making or its end;
// every list and count is derived from them, under the wheel's latch.
#ifndef SC_PRIMITIVES_TASKS_CELLS_H
#define SC_PRIMITIVES_TASKS_CELLS_H

#include "objects/handle.h"
#include "wheel/wheel.h"

#include <string.h>

// A cell's state is a role, under a serial number that the wheel never repeats.
enum sc_role {
	SC_CELL_FREE,
	SC_CELL_HANDLER, // in its bucket
	SC_CELL_SPILL,   // counts only while its owner has the same serial number
	SC_TASK_WAITING, // on the wheel, or in its intake
	SC_TASK_READY,   // in its handler's list
	SC_TASK_RUNNING, // in the list of those
	SC_TASK_FAILED,  // on its way to the error queue, with that record's number as `due`
};

#define SC_ROLE_BITS 4
#define SC_INLINE_BYTES 16U
#define SC_SPILL_BYTES 48U

struct sc_cell {
	alignas(SC_CACHE_LINE) _Atomic uint64_t state;
	union {
		struct {
			struct sc_timer timer; // `next` also links the free cells
			_Atomic uint32_t more; // the first spill
			_Atomic uint16_t size;
			_Atomic uint16_t attempts;
			_Atomic uint32_t hash; // of the handler's name
			union {
				struct {
					_Atomic uint32_t handler;
					// The runner's life, or a failed task's result.
					_Atomic uint32_t detail;
					_Atomic uint16_t runner;
					_Atomic uint16_t periodic;
				} task;
				struct {
					_Atomic uint32_t ready;
					_Atomic uint32_t tasks;
					_Atomic uint32_t periodic_tasks;
				} handler;
			};
			union {
				unsigned char bytes[SC_INLINE_BYTES];
				struct { // a periodic task's bytes are all in spills
					_Atomic int64_t period;
					_Atomic int64_t origin; // one of its times
				} beat;
			};
		};
		struct {
			_Atomic uint32_t owner;
			_Atomic uint32_t more;
			unsigned char bytes[SC_SPILL_BYTES];
		} spill;
	};
};

static_assert(sizeof(struct sc_cell) == 64, "the layout is the format");

// All of a task that changes. It is written here first, so that a repair can finish the change.
struct sc_revision {
	_Atomic uint32_t index; // storing it is the commit point; 0 once it is applied
	_Atomic uint32_t detail;
	_Atomic uint64_t state;
	_Atomic int64_t due;
	_Atomic int64_t origin;
	_Atomic uint16_t attempts;
	_Atomic uint16_t runner;
};

#define SC_HANDLER_BUCKETS 1024U
#define SC_INTAKE_SIZE 4096U

// The first extent. The wheel follows it.
struct sc_ledger {
	alignas(SC_CACHE_LINE) _Atomic uint64_t serial;
	_Atomic int64_t next;       // nothing on the wheel is due before this
	_Atomic int64_t intake_due; // nor anything in the intake; `next` is no later
	_Atomic int64_t used_at;
	_Atomic uint32_t intake_head; // these two count places, and wrap
	_Atomic uint32_t intake_tail;
	_Atomic uint32_t reach; // no cell beyond this one was ever used
	_Atomic uint32_t free;  // the head of a list
	_Atomic uint32_t used;  // cells
	_Atomic uint32_t pending;
	_Atomic uint32_t handlers;
	_Atomic uint32_t ready;
	_Atomic uint32_t running;
	_Atomic uint32_t runs;     // the head of the list of running tasks
	_Atomic uint32_t husk;     // a cell that is free, but still on the wheel: see task.h
	_Atomic uint32_t draining; // someone waits for a handler's last task to end

	_Atomic uint64_t completed;
	// Counts the times that a handler came to have ready tasks, and how many of those
	// all runners have been woken for.
	_Atomic uint32_t readied;
	_Atomic uint32_t announced;
	struct sc_revision revision;

	alignas(SC_CACHE_LINE) _Atomic uint32_t buckets[SC_HANDLER_BUCKETS];
	_Atomic uint32_t intake[SC_INTAKE_SIZE]; // see intake.h
};

// Written once.
struct sc_wheel_settings {
	uint64_t key[2]; // for ids; a move keeps it
	int64_t started_at;
	int64_t step;
	uint32_t slots;
	uint32_t max_errors;
	uint32_t max_attempts;
	uint32_t max_pending; // UINT32_MAX for no limit
};

struct sc_wheel_body {
	struct sc_queue runners;
	struct sc_latch latch;
	struct sc_wheel_settings settings;
};

static_assert(sizeof(struct sc_wheel_body) == sizeof(((struct sc_object *)0)->body), "fits");

// The first tier has the cells below 2^SC_TIER_BITS, and each other doubles the pool.
#define SC_EXTENT_LEDGER 0U
#define SC_EXTENT_ERRORS 1U
#define SC_EXTENT_CELLS 2U
#define SC_CELL_TIERS 16U
#define SC_TIER_BITS 9U
#define SC_CELLS_MAX (1U << (SC_TIER_BITS + SC_CELL_TIERS - 1))

// The handler of the last task that was added. It is known while its cell has that state.
struct sc_recent_handler {
	struct sc_cell *cell;
	uint64_t state;
	uint32_t index;
	char name[SHMCOORD_NAME_MAX + 1];
};

// A wheel as one process sees it. Threads that share one do so under the latch.
struct sc_tasks {
	const struct sc_ref *ref;
	struct sc_wheel_body *body;
	struct sc_ledger *ledger;
	uint32_t mapped; // the last cell whose address is known
	struct sc_wheel wheel;
	struct sc_wheel_settings settings; // a copy that nobody else can change
	// By an index's highest bit: where cell 0 would be if the pool were all that tier.
	uintptr_t bases[SC_TIER_BITS + SC_CELL_TIERS - 1];
	struct sc_recent_handler recent;
};

#define sc_fail_broken() sc_damaged("a wheel's lists are broken")

SC_INLINE enum sc_role sc_role_of(const struct sc_cell *cell)
{
	return (enum sc_role)(sc_peek(&cell->state) & ((1U << SC_ROLE_BITS) - 1));
}

SC_INLINE uint64_t sc_serial_of(const struct sc_cell *cell)
{
	return sc_peek(&cell->state) >> SC_ROLE_BITS;
}

// For the counts that only the latch's holder changes.
SC_INLINE void sc_adjust(_Atomic uint32_t *count, int32_t change)
{
	sc_poke(count, sc_peek(count) + (uint32_t)change);
}

// No store passes it in either direction, for a repairer or for a reader without the latch.
SC_INLINE void sc_cell_commit(struct sc_cell *cell, uint64_t serial, enum sc_role role)
{
	atomic_store_explicit(&cell->state, serial << SC_ROLE_BITS | role, memory_order_release);
	atomic_thread_fence(memory_order_release);
}

// NULL for a bad index, and for 0.
SC_INLINE struct sc_cell *sc_cell_at(const struct sc_tasks *tasks, uint32_t index)
{
	if (sc_unlikely(index - 1 >= tasks->mapped))
		return NULL;
	struct sc_cell *cell =
		(struct sc_cell *)(tasks->bases[31 ^ (uint32_t)__builtin_clz(index)] +
				   (uintptr_t)index * sizeof(*cell));
	if (!cell)
		__builtin_unreachable();
	return cell;
}

// The cell at `index` if it has that role, or NULL.
SC_INLINE struct sc_cell *sc_cell_as(const struct sc_tasks *tasks, uint32_t index,
				     enum sc_role role)
{
	struct sc_cell *cell = sc_cell_at(tasks, index);
	return sc_likely(cell && sc_role_of(cell) == role) ? cell : NULL;
}

static inline struct sc_timer *sc_cell_timer(void *tasks, uint32_t index)
{
	struct sc_cell *cell = sc_cell_at(tasks, index);
	return cell ? &cell->timer : NULL;
}

SC_INLINE struct sc_timers sc_cell_timers(struct sc_tasks *tasks)
{
	return (struct sc_timers){sc_cell_timer, tasks, tasks->mapped};
}

SC_INLINE struct sc_cell *sc_cell_of(const struct sc_timer *timer)
{
	return SC_CONTAINER(timer, struct sc_cell, timer);
}

// The cells needed for `size` bytes, of which the first can take `room`.
SC_INLINE uint32_t sc_cells_for(uint32_t size, uint32_t room)
{
	return size <= room ? 1 : 1 + (size - room + SC_SPILL_BYTES - 1) / SC_SPILL_BYTES;
}

SC_INLINE bool sc_cells_spare(const struct sc_tasks *tasks, uint32_t count)
{
	return (uint64_t)sc_peek(&tasks->ledger->used) + count <= tasks->mapped;
}

// Takes one of the spare cells. NULL means damage.
SC_INLINE struct sc_cell *sc_cell_take(struct sc_tasks *tasks, uint32_t *index)
{
	struct sc_ledger *ledger = tasks->ledger;
	*index = sc_peek(&ledger->free);
	if (sc_unlikely(*index == 0)) {
		*index = sc_peek(&ledger->reach) + 1;
		sc_poke(&ledger->reach, *index);
	}
	struct sc_cell *cell = sc_cell_as(tasks, *index, SC_CELL_FREE);
	if (sc_unlikely(!cell))
		return NULL;
	sc_poke(&ledger->free, sc_peek(&cell->timer.next));
	sc_adjust(&ledger->used, 1);
	return cell;
}

SC_INLINE void sc_cell_list_as_free(struct sc_ledger *ledger, uint32_t index, struct sc_cell *cell)
{
	sc_poke(&cell->timer.next, sc_peek(&ledger->free));
	sc_poke(&ledger->free, index);
	sc_adjust(&ledger->used, -1);
}

SC_INLINE void sc_cell_give(struct sc_tasks *tasks, uint32_t index, struct sc_cell *cell)
{
	sc_cell_commit(cell, 0, SC_CELL_FREE);
	sc_cell_list_as_free(tasks->ledger, index, cell);
}

SC_INLINE uint64_t sc_next_serial(struct sc_ledger *ledger)
{
	uint64_t serial = sc_peek(&ledger->serial) + 1;
	sc_poke(&ledger->serial, serial);
	return serial;
}

bool sc_spills_write(struct sc_tasks *tasks, uint32_t owner, uint64_t serial,
		     const unsigned char *bytes, uint32_t size);
bool sc_spills_free(struct sc_tasks *tasks, uint32_t first);

// Gives a cell that is not yet committed its bytes, up to `room` of them inline.
SC_INLINE bool sc_cell_write(struct sc_tasks *tasks, uint32_t index, struct sc_cell *cell,
			     uint64_t serial, const void *bytes, uint32_t size, uint32_t room)
{
	sc_poke(&cell->size, (uint16_t)size);
	sc_poke(&cell->more, 0);
	uint32_t part = SC_MIN(size, room);
	if (part >= 8) { // two moves, where a call would be a tenth of an add
		memcpy(cell->bytes, bytes, 8);
		memcpy(cell->bytes + part - 8, (const char *)bytes + part - 8, 8);
	} else if (part > 0) {
		memcpy(cell->bytes, bytes, part);
	}
	return sc_likely(size == part) ||
	       sc_spills_write(tasks, index, serial, (const unsigned char *)bytes + part,
			       size - part);
}

// Copies a task's or a handler's bytes, with a NUL after them, unless `out` is NULL. Returns
// their number, or -1 if that is above `limit` or some are missing. It needs no latch.
int32_t sc_cell_read(const struct sc_tasks *tasks, uint32_t index, const struct sc_cell *cell,
		     void *out, uint32_t limit);

// Fills in defaults, and refuses what is out of range.
int sc_wheel_settle_options(const struct shmcoord_wheel_options *options,
			    struct sc_wheel_settings *settings);

// Gives a new wheel its settings, ledger and first tier, under the structure latch.
int sc_tasks_create(const struct sc_ref *ref, const struct sc_wheel_settings *settings);

int sc_tasks_init(struct sc_tasks *tasks, const struct sc_ref *ref);

// Finds the tiers that others have added.
void sc_cells_map(struct sc_tasks *tasks);

// Makes the pool reach the cell at `index`, under the structure latch.
int sc_cells_grow(const struct sc_ref *ref, uint64_t index);

#endif
