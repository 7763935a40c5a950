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
kernels := $(filter %.inl,$(library))
flags := -std=c++23 -Iinclude -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror

checks := warnings mixed-march mixed-flags lto tags stray-vectors no-exceptions before-main small-stack other-compilers windows x11 macros alone
.PHONY: all $(checks)
all: $(checks)
	@echo "$(words $(checks)) passed, 0 failed"

# The builds of the tour, by name. Those that only differ in flags leave out some kernels, to save time.
fewer := -DVOXWALK_NO_AVX512
O0 := -O0
O1 := -O1 -fno-exceptions -fno-rtti -DVOXWALK_NO_SIMD
O2 := -O2
O3 := -O3 -include $(here)/x11.hpp $(fewer)
newer-O0 := -O0 -march=x86-64-v3 -DTOUR=newerTour $(fewer)
newer-O2 := -O2 -march=x86-64-v3 -DTOUR=newerTour $(fewer)

$(out)/%.o: $(here)/tour.cpp $(wildcard $(here)/*.hpp) $(library)
	@mkdir -p $(@D)
	g++ $(flags) $($*) -c $< -o $@

$(out)/main.o: $(here)/main.cpp $(here)/tour.hpp $(library)
	@mkdir -p $(@D)
	g++ $(flags) -O2 -c $< -o $@

# Clang's warnings do not depend on the optimisation level.
warnings: $(addprefix $(out)/,O3.o O2.o O1.o O0.o clang-O0.o)
	$(CLANG) $(flags) -fsyntax-only -fno-exceptions -fno-rtti $(here)/tour.cpp

# The linker keeps the first copy of a function that two files share, so the newer file goes first. The last run is on
# a processor with AVX2 but without popcnt, which the vector kernels use.
mixed-march: $(out)/newer-O2.o $(out)/O2.o $(out)/main.o
	g++ $^ -o $(out)/$@
	$(out)/$@
	qemu-x86_64 -cpu qemu64 $(out)/$@
	qemu-x86_64 -cpu max,-popcnt $(out)/$@

# Small builds of mixed.cpp. `theirs` is linked first, so any function that the two share is its copy.
ours := -O2 -mavx2
theirs := -O2 -march=haswell -fno-exceptions -DCOPY=theirs
$(out)/mixed-%.o: $(here)/mixed.cpp $(here)/mixed.hpp $(library)
	@mkdir -p $(@D)
	g++ $(flags) $($*) -flto -ffat-lto-objects -c $< -o $@

$(out)/mixed_main.o: $(here)/mixed_main.cpp $(here)/mixed.hpp $(library)
	@mkdir -p $(@D)
	g++ $(flags) -O2 -c $< -o $@

mixed := $(addprefix $(out)/,mixed-theirs.o mixed-ours.o mixed_main.o)
mixed-flags: $(mixed)
	g++ -fno-lto $^ -o $(out)/$@
	qemu-x86_64 -cpu max $(out)/$@
	qemu-x86_64 -cpu max,-fma,-bmi1,-bmi2,-movbe $(out)/$@ ours

lto: $(mixed)
	g++ -O2 -flto=1 -flto-partition=one -Werror=odr -Werror=lto-type-mismatch $^ -o $(out)/$@
	qemu-x86_64 -cpu max $(out)/$@

# Inlining can hide a function that two builds share, so look at -O0. Implicit members are always shared.
tags: $(out)/newer-O0.o $(out)/O0.o
	nm --defined-only --format=just-symbols $^ | grep -E '^_ZNK?7voxwalk' | sort | uniq -d | c++filt | \
	    { ! grep -vP '\b(\w+)(<.*>)?::(~?\1|operator=)\(|^[^(]*$$'; }

# Only the kernels that are chosen at run time may have AVX instructions. objdump reads a program far faster than an object.
stray-vectors: $(out)/O0-on-small-stack $(out)/O2-on-small-stack
	objdump --disassemble --demangle --no-show-raw-insn $^ | \
	    awk '/>:$$/ { name = $$0 } /\tv[a-z0-9]+ .*%[xyz]mm/ && name !~ /::avx(2|512)::/ { print name; bad = 1 } END { exit bad }'

no-exceptions: $(out)/O1.o $(out)/newer-O2.o $(out)/main.o
	g++ $^ -o $(out)/$@
	$(out)/$@

before-main: $(out)/O0.o
	objdump --section-headers $< | { ! grep -E '\.(init_array|ctors)'; }

$(out)/small_stack.o: $(here)/small_stack.cpp $(here)/tour.hpp $(library)
	@mkdir -p $(@D)
	g++ $(flags) -O2 -c $< -o $@

$(out)/clang-O0.o: $(here)/tour.cpp $(wildcard $(here)/*.hpp) $(library)
	@mkdir -p $(@D)
	$(CLANG) $(flags) -c $< -o $@

$(out)/%-on-small-stack: $(out)/%.o $(out)/small_stack.o
	g++ $^ -o $@

small-stack: $(addsuffix -on-small-stack,$(addprefix $(out)/,O0 O2 clang-O0))
	for program in $^; do $$program; done

# As near as we get to two compilers that cannot run here: clang-cl's macros, and MSVC's limit on constexpr steps.
other-compilers:
	$(CLANG) $(flags) -fsyntax-only -fconstexpr-steps=100000 $(here)/without_gnuc.cpp

windows:
	$(MINGW) $(flags) -fsyntax-only -include $(here)/windows.hpp $(here)/tour.cpp

x11: $(out)/O3.o

macros:
	! grep -rnP '^\s*#\s*(define|undef)\s+(?!VOXWALK_)\S' include

public := $(filter $(wildcard include/voxwalk/*.hpp),$(headers))
alone: $(patsubst include/%,$(out)/alone/%,$(headers) $(kernels))

# The standard library takes most of the time, so the internal files get it precompiled.
$(out)/standard.pch: $(here)/standard.hpp
	@mkdir -p $(@D)
	$(CLANG) $(flags) -fpch-instantiate-templates -x c++-header $< -o $@

$(out)/alone/%.hpp: include/%.hpp $(library) $(out)/standard.pch
	@echo '#include <$*.hpp>' | $(CLANG) $(flags) $(if $(filter $<,$(public)),,-include-pch $(out)/standard.pch) \
	    -DVOXWALK_SEPARATE_KERNELS -fsyntax-only -x c++ -
	@mkdir -p $(@D) && touch $@

# As an editor opens them.
$(out)/alone/%.inl: include/%.inl $(library) $(out)/standard.pch
	@$(CLANG) -std=c++23 -Werror -include-pch $(out)/standard.pch -fsyntax-only -x c++-header $<
	@mkdir -p $(@D) && touch $@
