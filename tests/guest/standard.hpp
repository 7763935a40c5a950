// The largest headers that the library includes.
#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <memory>
#include <mutex>
#include <ranges>
#include <string>
#include <vector>
