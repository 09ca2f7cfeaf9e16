// SPDX-License-Identifier: MIT
// The asynchronous form of reading a journal.
#include "primitives/journal/reader.h"
#include "services/async/call.h"

#include <stdlib.h>
#include <string.h>

struct read_call {
	struct sc_call call;
	struct sc_request request;
	struct shmcoord_reader *reader;
	struct shmcoord_record *out;
	struct shmcoord_record records[];
};

static struct read_call *own(struct sc_call *call)
{
	return SC_CONTAINER(call, struct read_call, call);
}

static int try_once(struct sc_call *call)
{
	struct sc_vigil *vigil = &own(call)->reader->vigil;
	vigil->nap = 0;
	return vigil->poll(vigil);
}

static int look(struct sc_call *call)
{
	return sc_vigil_look(&own(call)->reader->vigil, call->request);
}

static void undo(struct sc_call *call)
{
	(void)sc_reader_undo(own(call)->reader);
}

// A read that is cancelled may have gathered some records already.
static int conclude(struct sc_call *call, int result)
{
	if (result != -ECANCELED)
		return sc_reader_end(own(call)->reader, result);
	undo(call);
	return result;
}

// The records of a reader that has been closed are about to be freed with it.
static void deliver(struct sc_call *call)
{
	const struct read_call *read = own(call);
	if (atomic_load(&read->reader->loan) == SC_READER_CLOSED)
		sc_poke(&call->result, 0);
	else if (read->reader->count != 0)
		memcpy(read->out, read->records, read->reader->count * sizeof(read->records[0]));
}

static void give_back_reader(struct sc_call *call)
{
	struct shmcoord_reader *reader = own(call)->reader;
	if (atomic_exchange(&reader->loan, SC_READER_AT_HOME) == SC_READER_CLOSED)
		shmcoord_reader_close(reader);
}

int64_t shmcoord_reader_read_async(struct shmcoord_reader *reader, uint32_t min, uint32_t max,
				   int64_t wait, struct shmcoord_record out[],
				   struct shmcoord_async *async, void *context)
{
	static const struct sc_call_ops ops = {.try_once = try_once,
					       .look = look,
					       .waiter_flags = SC_WAITER_ASIDE,
					       .conclude = conclude,
					       .deliver = deliver,
					       .undo = undo,
					       .free = give_back_reader};
	int result = sc_reader_begin(reader, min, max, out);
	if (result == 0)
		result = sc_handle_enter(&reader->journal->handle);
	if (result != 0)
		return result;
	struct read_call *read = calloc(1, sizeof(*read) + max * sizeof(read->records[0]));
	if (!read)
		return sc_no_memory();
	read->request = sc_reader_request(reader);
	read->reader = reader;
	read->out = out;
	reader->out = read->records;
	atomic_store(&reader->loan, SC_READER_LENT);
	sc_call_init(&read->call, &ops, &read->request, &reader->journal->handle, context);
	return sc_call_submit(&read->call, wait, async);
}
