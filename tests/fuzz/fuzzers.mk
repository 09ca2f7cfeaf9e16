# SPDX-License-Identifier: MIT
# Builds the libFuzzer programs in build/fuzz. Run it from the top of the tree.
OUT = build/fuzz
CLANG = clang
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
HARNESS = image look patches sandbox survey trial use
OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(shell find lib -name '*.c') $(HARNESS:%=tests/fuzz/%.c))

all: $(OUT)/segment $(OUT)/restore

$(OUT)/segment $(OUT)/restore: $(OUT)/%: $(OUT)/tests/fuzz/fuzz_%.o $(OBJECTS)
	$(CLANG) $(SANITIZERS) -fsanitize=fuzzer -o $@ $^ $$(pkg-config --libs liburcu-cds zlib)

# Only the library guides the search. Tracing its comparisons costs more runs than it saves.
$(OUT)/lib/%.o: COVERAGE = -fsanitize-coverage=inline-8bit-counters,pc-table

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) @compile_flags.txt -O1 -gline-tables-only \
		$(SANITIZERS) $(COVERAGE) -MMD -MP -c -o $@ $<

-include $(wildcard $(OBJECTS:.o=.d) $(OUT)/tests/fuzz/fuzz_*.d)
