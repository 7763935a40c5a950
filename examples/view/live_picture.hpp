// A picture that sharpens on a thread of its own.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <vector>

#include "../render/stage.hpp"

namespace example {

class LivePicture {
public:
    ~LivePicture() { stop(); }

    /// Draws `stage` over the last picture. Its volume must not be edited until `stop`.
    void start(const Stage& stage, const vw::Vec2i& size) {
        stop();
        pixels_.resize(static_cast<std::size_t>(size.x) * static_cast<std::size_t>(size.y));
        image_ = {pixels_.data(), size.x, size.y, vw::PixelFormat::bgra};
        tracer_.emplace(stage.volume, stage.settings, image_);
        stop_.isAsked = false;
        drawing_ = std::async(std::launch::async, [this] { tracer_->run(stop_); });
    }

    void stop() {
        stop_.isAsked = true;
        if (drawing_.valid()) drawing_.wait();
    }

    [[nodiscard]] const vw::ImageView& image() const { return image_; }
    [[nodiscard]] const vw::RayTracer<>& tracer() const { return *tracer_; }

private:
    /// In place of a std::jthread's token, which libc++ has only from version 20.
    struct Stop {
        std::atomic<bool> isAsked = false;
        [[nodiscard]] bool stop_requested() const { return isAsked; }  // NOLINT(readability-identifier-naming)
    };

    std::vector<std::uint32_t> pixels_;
    vw::ImageView image_;
    std::optional<vw::RayTracer<>> tracer_;
    Stop stop_;
    std::future<void> drawing_;
};

}  // namespace example
