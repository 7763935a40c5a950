// voxwalk for GLSL 4.30, or ESSL 3.20 with highp. First define VOXWALK_WORD(i) as word i of a ShaderVolume.
#ifndef VOXWALK_GLSL
#define VOXWALK_GLSL

#define VOXWALK_FUNCTION
#define VOXWALK_CONSTANT const
#define VOXWALK_INOUT(Type) inout Type
#define VOXWALK_PRECISE precise
#define VOXWALK_KEEP_IN_MEMORY(array)
#define VOXWALK_FLOAT3 vec3
#define VOXWALK_INT3 ivec3

uint vwBitsOf(float value) { return floatBitsToUint(value); }
float vwFloatOf(uint bits) { return uintBitsToFloat(bits); }
uint vwCountBits(uint bits) { return uint(bitCount(bits)); }

#include "order.inc"
#include "walk.inc"
#include "start.inc"
#include "visit.inc"
#include "node.inc"
#include "packed.inc"
#include "search.inc"
#include "queries.inc"

#endif
