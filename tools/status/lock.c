// SPDX-License-Identifier: MIT
#include "status.h"

const struct kind_view lock_view = {holds_summarize, holds_print, holds_add_json};
