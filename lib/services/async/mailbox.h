// SPDX-License-Identifier: MIT
// Settled calls on their way to a collector, and the descriptor that announces them.
//
// Posting is wait-free, so the driver never waits for an event loop, nor the loop that it
// has just woken for the driver. Collectors move calls from that inbox to a list, out of
// which any one can be taken. liburcu's queue needs no grace period, and so has no threads,
// fork handlers or registry that could clash with a host's own use of the library.
#ifndef SC_SERVICES_ASYNC_MAILBOX_H
#define SC_SERVICES_ASYNC_MAILBOX_H

#include "services/async/call.h"

struct sc_mailbox {
	int flag;                  // the descriptor, or -1
	_Atomic bool raised;       // the flag is, or is about to be
	_Atomic uint32_t changes;  // a futex
	_Atomic uint32_t sleepers; // on it
	struct cds_wfcq_tail inbox_tail;

	// Under the collectors' lock.
	struct __cds_wfcq_head inbox;
	TAILQ_HEAD(, sc_call) ready; // those that have arrived, and that nobody awaits
};

// Makes it empty, with no descriptor.
void sc_mailbox_init(struct sc_mailbox *mailbox);

// Settles a call and gives it up. It needs no lock.
void sc_mailbox_post(struct sc_mailbox *mailbox, struct sc_call *call, int result);

// Sleeps as sc_futex_wait() does, unless `changes` has moved on from `seen`.
int sc_mailbox_sleep(struct sc_mailbox *mailbox, uint32_t seen, int64_t deadline);

// The rest runs under the collectors' lock.

// Empties the inbox, up to a post that is halfway: its poster has yet to raise the flag.
void sc_mailbox_receive(struct sc_mailbox *mailbox);
// The same, but it waits for such a post, which can hide the one before it.
void sc_mailbox_receive_all(struct sc_mailbox *mailbox);
// Takes out a call that has arrived.
void sc_mailbox_remove(struct sc_mailbox *mailbox, struct sc_call *call);
// Between these two, a call stays out of `ready`.
void sc_mailbox_reserve(struct sc_mailbox *mailbox, struct sc_call *call);
void sc_mailbox_unreserve(struct sc_mailbox *mailbox, struct sc_call *call);
// Makes the descriptor readable if a call is ready, and else not.
void sc_mailbox_show(struct sc_mailbox *mailbox);

#endif
