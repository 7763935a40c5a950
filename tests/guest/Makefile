# The promises of "In an engine" in docs/install.md, a target each. scripts/check-guest runs it from the checkout's root.
# Several promises share each build of tour.cpp, as builds are what takes the time.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:

here := tests/guest
out := build/guest
library := $(shell find include -type f)
headers := $(filter-out include/voxwalk/cuda%,$(filter %.hpp,$(library)))
flags := -std=c++23 -Iinclude -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror

checks := warnings mixed-march tags no-exceptions before-main windows x11 macros alone
.PHONY: all $(checks)
all: $(checks)
	@echo "$(words $(checks)) passed, 0 failed"

# The builds of the tour, by name.
O0 := -O0
O1 := -O1 -fno-exceptions -fno-rtti
O2 := -O2
O3 := -O3 -include $(here)/x11.hpp
newer-O0 := -O0 -march=x86-64-v3 -DTOUR=newerTour
newer-O2 := -O2 -march=x86-64-v3 -DTOUR=newerTour

$(out)/%.o: $(here)/tour.cpp $(wildcard $(here)/*.hpp) $(library)
	@mkdir -p $(@D)
	g++ $(flags) $($*) -c $< -o $@

$(out)/main.o: $(here)/main.cpp $(here)/tour.hpp $(library)
	@mkdir -p $(@D)
	g++ $(flags) -O2 -c $< -o $@

# Clang's warnings do not depend on the optimisation level.
warnings: $(addprefix $(out)/,O3.o O2.o O1.o O0.o)
	$(CLANG) $(flags) -fsyntax-only $(here)/tour.cpp
	$(CLANG) $(flags) -fsyntax-only -fno-exceptions -fno-rtti $(here)/tour.cpp

# The linker keeps the first copy of a function that two files share, so the newer file goes first. The last run is on
# a processor with AVX2 but without popcnt, which the vector kernels use.
mixed-march: $(out)/newer-O2.o $(out)/O2.o $(out)/main.o
	g++ $^ -o $(out)/$@
	$(out)/$@
	qemu-x86_64 -cpu qemu64 $(out)/$@
	qemu-x86_64 -cpu max,-popcnt $(out)/$@

# Inlining can hide a function that lacks its tag, so look at -O0. An aggregate's implicit members cannot have one.
tags: $(out)/newer-O0.o $(out)/O0.o
	nm --defined-only --format=just-symbols $^ | grep -E '^_ZNK?7voxwalk' | sort | uniq -d | c++filt | \
	    { ! grep -vP '\b(\w+)(<.*>)?::(~?\1|operator=)\(|^[^(]*$$'; }

no-exceptions: $(out)/O1.o $(out)/newer-O2.o $(out)/main.o
	g++ $^ -o $(out)/$@
	$(out)/$@

before-main: $(out)/O0.o
	objdump --section-headers $< | { ! grep -E '\.(init_array|ctors)'; }

windows:
	$(MINGW) $(flags) -fsyntax-only -include $(here)/windows.hpp $(here)/tour.cpp

x11: $(out)/O3.o

macros:
	! grep -rnP '^\s*#\s*(define|undef)\s+(?!VOXWALK_)\S' include

alone: $(headers:include/%=$(out)/alone/%)

$(out)/alone/%: include/% $(library)
	@echo '#include <$*>' | g++ $(flags) -fsyntax-only -x c++ -
	@mkdir -p $(@D) && touch $@
