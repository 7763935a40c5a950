// Embree 4 over a volume's merged faces, at its highest build quality. Link bench::embree.
#pragma once

#include <embree4/rtcore.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "faces.hpp"

namespace bench {

/// Any number of threads may trace at once.
class Embree {
public:
    enum class Mode : std::uint8_t { single, coherentPackets, incoherentPackets };

    /// `config` goes to rtcNewDevice: "max_isa=avx2", for example.
    template <class Vol>
    explicit Embree(const Vol& volume, const char* config = defaultConfig)
        : device_(rtcNewDevice(config), rtcReleaseDevice), scene_(rtcNewScene(device_.get()), rtcReleaseScene) {
        addQuads(mergedFaces(volume));
        rtcSetSceneBuildQuality(scene(), RTC_BUILD_QUALITY_HIGH);
        rtcCommitScene(scene());
        if (const RTCError error = rtcGetDeviceError(device_.get()); error != RTC_ERROR_NONE) {
            throw std::runtime_error("Embree failed with RTCError " + std::to_string(error));
        }
    }

    [[nodiscard]] RTCScene scene() const { return scene_.get(); }

    /// Sets `ends[i]` to where ray i stops: its tMax if it misses, or else the hit's time (negative under `anyHit`).
    void trace(std::span<const vw::Ray3f> rays, bool anyHit, Mode mode, std::span<float> ends) const {
        if (mode == Mode::single) {
            for (std::size_t i = 0; i < rays.size(); ++i) ends[i] = trace(rays[i], anyHit).ray.tfar;
        } else if (rtcGetDeviceProperty(device_.get(), RTC_DEVICE_PROPERTY_NATIVE_RAY16_SUPPORTED) != 0) {
            tracePackets<16, RTCRayHit16, rtcIntersect16, rtcOccluded16>(rays, anyHit, mode, ends);
        } else {
            tracePackets<8, RTCRayHit8, rtcIntersect8, rtcOccluded8>(rays, anyHit, mode, ends);
        }
    }

    [[nodiscard]] RTCRayHit trace(const vw::Ray3f& ray, bool anyHit = false) const {
        const auto& [o, d, tMin, tMax] = ray;
        RTCRayHit query;
        query.ray = {o.x, o.y, o.z, tMin, d.x, d.y, d.z, 0, tMax, ~0U, 0, 0};
        query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
        if (anyHit) {
            rtcOccluded1(scene(), &query.ray);
        } else {
            rtcIntersect1(scene(), &query);
        }
        return query;
    }

private:
#ifdef VOXWALK_NO_AVX512
    static constexpr const char* defaultConfig = "max_isa=avx2";
#else
    static constexpr const char* defaultConfig = "";
#endif

    void addQuads(const std::vector<vw::Vec3f>& corners) {
        RTCGeometry quads = rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_QUAD);
        auto* const vertices = static_cast<vw::Vec3f*>(rtcSetNewGeometryBuffer(
            quads, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, sizeof(vw::Vec3f), corners.size()));
        auto* const indices = static_cast<unsigned*>(rtcSetNewGeometryBuffer(
            quads, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT4, 4 * sizeof(unsigned), corners.size() / 4));
        if (vertices != nullptr && indices != nullptr) {
            std::ranges::copy(corners, vertices);
            std::iota(indices, indices + corners.size(), 0U);
        }
        rtcCommitGeometry(quads);
        rtcAttachGeometry(scene(), quads);
        rtcReleaseGeometry(quads);
    }

    template <std::size_t Width, class Query, auto Intersect, auto Occluded>
    void tracePackets(std::span<const vw::Ray3f> rays, bool anyHit, Mode mode, std::span<float> ends) const {
        RTCIntersectArguments closest;
        RTCOccludedArguments any;
        rtcInitIntersectArguments(&closest);
        rtcInitOccludedArguments(&any);
        closest.flags = any.flags =
            mode == Mode::coherentPackets ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
        for (std::size_t first = 0; first < rays.size(); first += Width) {
            const std::size_t count = std::min(Width, rays.size() - first);
            alignas(64) int valid[Width] = {};
            Query query;
            for (std::size_t lane = 0; lane < count; ++lane) {
                setLane(query, lane, rays[first + lane]);
                valid[lane] = -1;
            }
            if (anyHit) {
                Occluded(valid, scene(), &query.ray, &any);
            } else {
                Intersect(valid, scene(), &query, &closest);
            }
            std::copy_n(query.ray.tfar, count, &ends[first]);
        }
    }

    template <class Query>
    static void setLane(Query& query, std::size_t lane, const vw::Ray3f& ray) {
        query.ray.org_x[lane] = ray.origin.x;
        query.ray.org_y[lane] = ray.origin.y;
        query.ray.org_z[lane] = ray.origin.z;
        query.ray.dir_x[lane] = ray.direction.x;
        query.ray.dir_y[lane] = ray.direction.y;
        query.ray.dir_z[lane] = ray.direction.z;
        query.ray.tnear[lane] = ray.tMin;
        query.ray.tfar[lane] = ray.tMax;
        query.ray.time[lane] = 0;
        query.ray.mask[lane] = ~0U;
        query.ray.flags[lane] = 0;
        query.hit.geomID[lane] = RTC_INVALID_GEOMETRY_ID;
    }

    std::unique_ptr<RTCDeviceTy, decltype(&rtcReleaseDevice)> device_;
    std::unique_ptr<RTCSceneTy, decltype(&rtcReleaseScene)> scene_;
};

}  // namespace bench
