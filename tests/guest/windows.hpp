// windows.h with the macros that it has under MSVC. libstdc++ would turn off min and max, so it comes first.
#pragma once

#include <bits/stdc++.h>

#undef NOMINMAX
#include <windows.h>

#define small char

#if !defined(min) || !defined(max) || !defined(near) || !defined(far)
#error "windows.h did not define the macros that this check is about"
#endif
