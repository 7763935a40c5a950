/// @file
/// The ray tracer: cameras, lights, the Renderer that draws any rectangle of an image, and the progressive RayTracer.
#pragma once

#include "octree.hpp"
#include "render/pixel.hpp"
#include "render/ray_tracer.hpp"
#include "render/renderer.hpp"
