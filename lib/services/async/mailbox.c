// SPDX-License-Identifier: MIT
#include "services/async/mailbox.h"

#include "os/flag.h"

void sc_mailbox_init(struct sc_mailbox *mailbox)
{
	*mailbox = (struct sc_mailbox){.flag = -1};
	__cds_wfcq_init(&mailbox->inbox, &mailbox->inbox_tail);
	TAILQ_INIT(&mailbox->ready);
}

static void raise_flag(struct sc_mailbox *mailbox)
{
	if (!atomic_exchange(&mailbox->raised, true))
		sc_flag_raise(mailbox->flag);
}

// Pairs with sc_mailbox_sleep(): we see the sleeper, or its futex sees the change.
static void wake_sleepers(struct sc_mailbox *mailbox)
{
	atomic_fetch_add(&mailbox->changes, 1);
	if (atomic_load(&mailbox->sleepers) != 0)
		(void)sc_futex_wake(&mailbox->changes, INT32_MAX, SC_FUTEX_ANY);
}

int sc_mailbox_sleep(struct sc_mailbox *mailbox, uint32_t seen, int64_t deadline)
{
	atomic_fetch_add(&mailbox->sleepers, 1);
	int result = sc_futex_wait(&mailbox->changes, seen, deadline, SC_FUTEX_ANY);
	atomic_fetch_sub(&mailbox->sleepers, 1);
	return result;
}

void sc_mailbox_post(struct sc_mailbox *mailbox, struct sc_call *call, int result)
{
	sc_call_settle(call, result);
	cds_wfcq_node_init(&call->posted);
	(void)cds_wfcq_enqueue(&mailbox->inbox, &mailbox->inbox_tail, &call->posted);
	raise_flag(mailbox);
	wake_sleepers(mailbox);
}

static bool admit(struct sc_mailbox *mailbox, struct cds_wfcq_node *node)
{
	if (!node || node == CDS_WFCQ_WOULDBLOCK)
		return false;
	struct sc_call *call = SC_CONTAINER(node, struct sc_call, posted);
	// Pairs with sc_call_settle(). The queue orders this too, but not in C's terms.
	(void)atomic_load_explicit(&call->result, memory_order_acquire);
	call->arrived = true;
	if (call->awaiters == 0)
		TAILQ_INSERT_TAIL(&mailbox->ready, call, ready);
	return true;
}

void sc_mailbox_receive(struct sc_mailbox *mailbox)
{
	while (admit(mailbox,
		     __cds_wfcq_dequeue_nonblocking(&mailbox->inbox, &mailbox->inbox_tail)))
		;
}

void sc_mailbox_receive_all(struct sc_mailbox *mailbox)
{
	while (admit(mailbox, __cds_wfcq_dequeue_blocking(&mailbox->inbox, &mailbox->inbox_tail)))
		;
}

void sc_mailbox_remove(struct sc_mailbox *mailbox, struct sc_call *call)
{
	if (call->arrived && call->awaiters == 0)
		TAILQ_REMOVE(&mailbox->ready, call, ready);
}

void sc_mailbox_reserve(struct sc_mailbox *mailbox, struct sc_call *call)
{
	sc_mailbox_remove(mailbox, call);
	call->awaiters++;
}

void sc_mailbox_unreserve(struct sc_mailbox *mailbox, struct sc_call *call)
{
	if (--call->awaiters == 0 && call->arrived)
		TAILQ_INSERT_TAIL(&mailbox->ready, call, ready);
}

// A poster enqueues, then reads `raised`; we clear that, then read the inbox. So one of us
// raises the flag. If the flag is only about to be raised, it will be so in vain, once.
void sc_mailbox_show(struct sc_mailbox *mailbox)
{
	if (TAILQ_EMPTY(&mailbox->ready) && atomic_load(&mailbox->raised) &&
	    sc_flag_lower(mailbox->flag)) {
		(void)atomic_exchange(&mailbox->raised, false);
		sc_mailbox_receive(mailbox);
	}
	if (!TAILQ_EMPTY(&mailbox->ready))
		raise_flag(mailbox);
}
