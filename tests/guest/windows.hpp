// windows.h, with the macros that MinGW's leaves out of C++ and MSVC's does not. libstdc++ cannot bear those itself.
#pragma once

#include <bits/stdc++.h>
#include <windows.h>

#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define small char
