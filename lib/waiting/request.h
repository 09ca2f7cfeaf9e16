// SPDX-License-Identifier: MIT
// One attempt to acquire something, from the first try to the end of its wait.
//
// It is a state machine, so that blocking and asynchronous calls share it: try,
// begin, then look each time it is woken or `due` comes, and end. A primitive embeds
// a request in a struct of its own, and says in its ops what acquiring means.
#ifndef SC_WAITING_REQUEST_H
#define SC_WAITING_REQUEST_H

#include "waiting/queue.h"

// Not a failure, and so without a sentence: try again later.
#define SC_BUSY (-EAGAIN)

struct sc_request;

struct sc_survey {
	int64_t now;
	uint64_t enough;     // count no further than this
	enum sc_probe probe; // SC_PROBE_ALL also distrusts every hint

	uint64_t free;
	int64_t changes_at; // starts at SC_NEVER; when time alone may free more
	bool suspects;      // a holder's death may not ring the bell
};

struct sc_request_ops {
	// Acquires what is free, regardless of the queue. Returns SC_BUSY or the
	// request's result. It is called in a spin, so it should be cheap.
	int (*take)(struct sc_request *request);
	// Frees what dead holders and ended leases had, and counts what is free.
	int (*survey)(struct sc_request *request, struct sc_survey *survey);
	// Optional. Returns 0, an error, or SC_BUSY if no release could satisfy the
	// request; whatever changes that must call sc_queue_wake_all().
	int (*admit)(struct sc_request *request);
	// Waiters want different things: the gate never closes, and each tries whenever it looks.
	bool unordered;
};

// Totals for metrics. Only slow paths touch them.
struct sc_counters {
	_Atomic uint64_t waits;
	_Atomic uint64_t wait_time;
	_Atomic uint64_t timeouts;
	_Atomic uint64_t expiries;
	_Atomic uint64_t deaths;
	_Atomic uint64_t spare;
};

struct sc_request {
	const struct sc_request_ops *ops;
	struct shmcoord *segment; // attached
	struct sc_queue *queue;
	struct sc_counters *counters; // may be NULL
	uint32_t count;

	// The rest starts zeroed, and belongs to waiting/request.c.
	uint32_t wakes; // the waiter's futex at the last look
	struct sc_member member;
	int64_t since; // when it joined the queue, or 0
	int64_t deadline;
	int64_t due; // when to look next
	int64_t front_since;
	int64_t alert_until;
	int64_t probed_at;
};

// One try, which respects the queue. Returns SC_BUSY or the result.
int sc_request_try(struct sc_request *request);

// Joins the queue. `flags` are the waiter's.
int sc_request_begin(struct sc_request *request, int64_t wait, uint32_t flags);

// Returns SC_BUSY, having set `due` and `wakes`; else the result, perhaps -ETIMEDOUT.
int sc_request_look(struct sc_request *request);

// Leaves the queue.
void sc_request_end(struct sc_request *request, int result);

// All of the above, blocking.
int sc_request_wait(struct sc_request *request, int64_t wait);

#define sc_fail_busy() sc_fail_static(ETIMEDOUT, "it is busy; try later, or wait longer")
#define sc_fail_deleted()                                                                          \
	sc_fail_static(EIDRM, "the object or its segment was deleted; open it again")

#endif
