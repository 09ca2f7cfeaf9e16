// SPDX-License-Identifier: MIT
#include <strings.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "top/board.h"

#define INTERVAL_MIN SHMCOORD_MS(10)

static struct {
	int64_t interval;
	int64_t count;
	const char *sort;
	bool as_json;
} chosen = {.interval = SHMCOORD_SEC(1), .sort = "waiting"};

static json_t *row_json(const void *rows, size_t index)
{
	const struct row *row = ((const struct row *const *)rows)[index];
	bool unlimited = row->object->wheel && row->usage.capacity == 0;

	return json_pack("{so ss so so so so so}", "name", json_text(row->object->name), "kind",
			 shmcoord_kind_name(row->object->kind), "used", json_count(row->usage.used),
			 "capacity", unlimited ? json_null() : json_integer(row->usage.capacity),
			 "waiting", json_count(row->usage.waiting), "total",
			 json_count(row->usage.total), "rate",
			 row->rate < 0 ? json_null() : json_real(row->rate));
}

static int print_samples(struct board *board)
{
	struct shmcoord *segment = NULL;
	int status = segment_open(SHMCOORD_READ_ONLY, &segment);

	for (int64_t left = chosen.count; status == STATUS_DONE; left--) {
		int64_t next = deadline_after(chosen.interval);

		status = status_of(board_sample(board, segment));
		if (status != STATUS_DONE)
			break;
		json_print_with_list(json_pack("{so}", "segment", json_text(board->snapshot->path)),
				     "objects", board->shown, board->shown_count, row_json);
		status = output_flush();
		if (left <= 1 || status != STATUS_DONE)
			break;
		poll_until(NULL, 0, next);
	}
	return status;
}

static int top(const struct arguments *arguments)
{
	struct board board = {0};

	(void)arguments;
	while (board.sort < SORT_KEY_COUNT &&
	       strcasecmp(chosen.sort, sort_key_names[board.sort]) != 0)
		board.sort++;
	if (board.sort == SORT_KEY_COUNT)
		return usage_error("cannot sort by '%s': choose waiting, usage, rate, name or kind",
				   chosen.sort);
	if (chosen.interval < INTERVAL_MIN)
		return usage_error("--interval must be at least %s",
				   duration_text(INTERVAL_MIN).text);
	if (chosen.count && !chosen.as_json)
		return usage_error("--count needs --json");
	if (!chosen.as_json && (!output_is_terminal() || !isatty(STDIN_FILENO)))
		return fail("top needs a terminal; without one, use 'status' or 'top --json'");
	int status = chosen.as_json ? print_samples(&board) : top_show(&board, chosen.interval);
	board_free(&board);
	return status;
}

static const struct command_option options[] = {
	OPTION_DURATION("interval", 'd', "D", &chosen.interval,
			"the time between samples (default: 1s)"),
	OPTION_TEXT("sort", 0, "ORDER", &chosen.sort,
		    "waiting (the default), usage, rate, name or kind"),
	OPTION_FLAG("json", 0, &chosen.as_json, "print a sample as JSON, with no terminal"),
	OPTION_NUMBER("count", 'n', "COUNT", &chosen.count, 1, INT64_MAX,
		      "with --json, print COUNT samples (default: 1)"),
	OPTION_END,
};

const struct command top_command = {
	.name = "top",
	.summary = "watch every object's usage, live",
	.details = "Keys: arrows choose an object; Enter shows its holders and waiters; s changes\n"
		   "the order and r reverses it; / filters by name; q quits.\n"
		   "It writes nothing and waits for nobody.\n",
	.options = options,
	.run = top,
};
