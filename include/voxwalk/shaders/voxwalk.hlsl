// voxwalk for HLSL. Before including it, define VOXWALK_WORD(i) as word i of a ShaderVolume.
#ifndef VOXWALK_HLSL
#define VOXWALK_HLSL

#define VOXWALK_FUNCTION
#define VOXWALK_CONSTANT static const
#define VOXWALK_INOUT(Type) inout Type
#define VOXWALK_PRECISE precise
#define VOXWALK_KEEP_IN_MEMORY(array)
#define VOXWALK_FLOAT3 float3
#define VOXWALK_INT3 int3

uint vwBitsOf(float value) { return asuint(value); }
float vwFloatOf(uint bits) { return asfloat(bits); }
uint vwCountBits(uint bits) { return countbits(bits); }

#include "order.inc"
#include "walk.inc"
#include "start.inc"
#include "visit.inc"
#include "node.inc"
#include "packed.inc"
#include "search.inc"
#include "queries.inc"

#endif
