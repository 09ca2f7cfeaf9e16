// SPDX-License-Identifier: MIT
#include "journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Room for the largest record, with all that is stripped from it, and one byte too many. */
#define BUFFER_SIZE (SHMCOORD_RECORD_MAX + sizeof(BYTE_ORDER_MARK "\r\n"))

static struct {
	int64_t partition;
	const char *key;
	int64_t type;
	int64_t wait;
	bool null;
	bool whole;
	bool json;
} chosen = {.partition = -1, .wait = SHMCOORD_FOREVER};

struct sink {
	struct shmcoord_journal *journal;
	uint32_t partition;
	int64_t count;
	int64_t first;
	int64_t last;
};

static int give_up(const struct sink *sink, int status)
{
	if (sink->count > 0)
		note("the first %" PRId64 " of the input's records were appended, and no others",
		     sink->count);
	return status;
}

static bool begins_with(const char *data, size_t size, const char *prefix)
{
	return size >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

static int append_record(struct sink *sink, const char *data, size_t size)
{
	int64_t seq = shmcoord_journal_append(sink->journal, sink->partition, (uint32_t)chosen.type,
					      data, size, chosen.wait);

	if (seq < 0)
		return give_up(sink, status_of(seq));
	if (sink->count++ == 0)
		sink->first = seq;
	sink->last = seq;
	return STATUS_DONE;
}

/* Lines are text, so what editors add to that is no part of them. */
static int append_piece(struct sink *sink, const char *data, size_t size)
{
	if (chosen.null || chosen.whole)
		return append_record(sink, data, size);
	if (sink->count == 0 &&
	    (begins_with(data, size, "\xff\xfe") || begins_with(data, size, "\xfe\xff")))
		return fail("the input is UTF-16; convert it to UTF-8, or give --whole");
	if (sink->count == 0 && begins_with(data, size, BYTE_ORDER_MARK)) {
		data += strlen(BYTE_ORDER_MARK);
		size -= strlen(BYTE_ORDER_MARK);
	}
	return append_record(sink, data, size - (size > 0 && data[size - 1] == '\r'));
}

/* Appends the pieces that end in the `fresh` last bytes, and keeps the rest. */
static int append_ended(struct sink *sink, char *buffer, size_t *size, size_t fresh)
{
	char *start = buffer;
	char *end = buffer + *size;
	int status = STATUS_DONE;

	for (char *stop = end - fresh;
	     !status && (stop = memchr(stop, chosen.null ? '\0' : '\n', (size_t)(end - stop)));
	     start = ++stop)
		status = append_piece(sink, start, (size_t)(stop - start));
	*size = (size_t)(end - start);
	if (start != buffer)
		memmove(buffer, start, *size);
	return status;
}

static int append_input(struct sink *sink, char *buffer)
{
	for (size_t size = 0; size < BUFFER_SIZE;) {
		ssize_t fresh = read(STDIN_FILENO, buffer + size, BUFFER_SIZE - size);

		if (fresh < 0)
			return give_up(sink, fail("cannot read the input: %s", strerror(errno)));
		if (fresh == 0)
			return size > 0 || chosen.whole ? append_piece(sink, buffer, size)
							: STATUS_DONE;
		size += (size_t)fresh;
		int status = chosen.whole ? STATUS_DONE
					  : append_ended(sink, buffer, &size, (size_t)fresh);
		if (status != STATUS_DONE)
			return status;
	}
	return give_up(sink, fail("a record is too large, as the limit is %d bytes; split it",
				  shmcoord_journal_record_max(sink->journal)));
}

static int append_to(struct shmcoord_journal *journal)
{
	int partition =
		chosen.key ? shmcoord_journal_partition_of(journal, chosen.key, strlen(chosen.key))
			   : (int)(chosen.partition < 0 ? 0 : chosen.partition);
	struct sink sink = {.journal = journal, .partition = (uint32_t)partition};
	int status = status_of(partition);

	if (status == STATUS_DONE)
		status = status_of(shmcoord_journal_subscribe(journal, sink.partition, NULL, NULL));
	if (status != STATUS_DONE)
		return status;
	char *buffer = allocated(malloc(BUFFER_SIZE));
	status = append_input(&sink, buffer);
	free(buffer);
	if (chosen.json)
		json_print(json_pack("{si sI so so}", "partition", partition, "count",
				     (json_int_t)sink.count, "first",
				     sink.count ? json_integer(sink.first) : json_null(), "last",
				     sink.count ? json_integer(sink.last) : json_null()));
	return status;
}

static int journal_append(const struct arguments *arguments)
{
	struct shmcoord *segment = NULL;
	struct shmcoord_journal *journal = NULL;

	if (chosen.key && chosen.partition >= 0)
		return usage_error("--key chooses the partition, so leave out --partition");
	if (chosen.null && chosen.whole)
		return usage_error("give --null or --whole, not both");
	/* A journal that this would create has no other partition. */
	unsigned flags = chosen.partition > 0 ? SHMCOORD_EXISTING : 0;
	int status = segment_open(flags, &segment);
	if (status == STATUS_DONE)
		status = status_of(shmcoord_journal_open(segment, arguments->operand[0], flags,
							 NULL, &journal));
	if (status == STATUS_DONE)
		status = append_to(journal);
	shmcoord_journal_close(journal);
	return status;
}

const struct command journal_append_command = {
	.name = "append",
	.summary = "append each line of standard input as a record",
	.details = "A line may end with LF or CR LF; neither is stored. --null and --whole keep\n"
		   "every byte. A missing journal is created with the default size.\n",
	.operands = {"NAME"},
	.options =
		(const struct command_option[]){
			OPTION_NUMBER("partition", 'p', "N", &chosen.partition, 0,
				      SHMCOORD_PARTITIONS_MAX - 1,
				      "append to partition N (default: 0)"),
			OPTION_TEXT("key", 'k', "KEY", &chosen.key, "let KEY choose the partition"),
			OPTION_NUMBER("type", 't', "N", &chosen.type, 0, UINT32_MAX,
				      "give the records type N (default: 0)"),
			OPTION_FLAG("null", 'z', &chosen.null,
				    "records end with NUL, not a newline"),
			OPTION_FLAG("whole", 0, &chosen.whole, "all the input is one record"),
			OPTION_WAIT(&chosen.wait),
			OPTION_FLAG("json", 0, &chosen.json, "print the records' numbers as JSON"),
			OPTION_END,
		},
	.run = journal_append,
};
