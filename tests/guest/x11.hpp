// X11's headers, which define None, Status, Bool, Success, Complex and many more.
#pragma once

#include <X11/Xlib.h>
#include <X11/Xutil.h>
