# SPDX-License-Identifier: MIT
# Reads one test's .log (cmocka's output or TAP) and .trs, and prints "RESULT NAME" for each case.
# A test that names no cases is one. So is a failure that no case owns, such as a crash or a leak.

function report(result, name) {
	print result, test (name == "" ? "" : ": " name)
	cases++
	failures += result == "failed"
}

# cmocka names its failed and skipped cases again in a summary, so only a running one counts.
/^\[ RUN      \] / { running = substr($0, 14) }
running != "" && /^\[(       OK |  FAILED  |  ERROR   |  SKIPPED )\] / {
	report(/^\[ +OK/ ? "passed" : /^\[ +SKIPPED/ ? "skipped" : "failed", running)
	running = ""
}

/^(not )?ok( |$)/ {
	name = $0
	sub(/^(not )?ok[ 0-9]*(- )?/, "", name)
	report(/^not/ ? "failed" : toupper($0) ~ /# SKIP/ ? "skipped" : "passed", name)
}

FILENAME ~ /\.trs$/ && $1 == ":global-test-result:" { outcome = $2 }

END {
	if (outcome != "PASS" && outcome != "SKIP") {
		if (!failures)
			report("failed", running)
	} else if (!cases) {
		report(outcome == "PASS" ? "passed" : "skipped", "")
	}
}
