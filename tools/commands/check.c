// SPDX-License-Identifier: MIT
#include <errno.h>

#include "cli/cli.h"

static bool as_json;

static void report_fault(const char *fault, void *faults)
{
	if (as_json)
		json_array_append_new(faults, json_text(fault));
	else
		print_safe("%s\n", fault);
}

static int check(const struct arguments *arguments)
{
	const struct shmcoord_options options = {.size = sizeof(options),
						 .flags = SHMCOORD_READ_ONLY};
	struct shmcoord *segment = NULL;
	json_t *faults = json_array();
	int result = segment_try_open(&options, &segment);

	(void)arguments;
	if (result == 0)
		result = shmcoord_check(segment, report_fault, faults);
	else if (result == -EUCLEAN && as_json)
		report_fault(shmcoord_last_error(), faults);
	if (as_json && (result == 0 || result == -EUCLEAN))
		json_print(json_pack("{sb sO}", "ok", result == 0, "faults", faults));
	else if (result == 0)
		print_safe("%s: ok\n", shmcoord_path(segment));
	json_decref(faults);
	return status_of(result);
}

const struct command check_command = {
	.name = "check",
	.summary = "verify every invariant of the segment",
	.details = "It writes nothing and waits for nobody, so the segment may be in use.\n",
	.options = (const struct command_option[]){OPTION_JSON(&as_json), OPTION_END},
	.run = check,
};
