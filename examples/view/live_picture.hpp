// A picture that sharpens on a thread of its own.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <stop_token>
#include <vector>

#include "../render/failure.hpp"
#include "../render/stage.hpp"

namespace example {

class LivePicture {
public:
    ~LivePicture() { stop_.request_stop(); }  // and then `drawing_` waits

    /// Draws `stage`, as it is now, over the last picture.
    void start(const Stage& stage, const vw::Vec2i& size) {
        stop();
        pixels_.resize(static_cast<std::size_t>(size.x) * static_cast<std::size_t>(size.y));
        image_ = {pixels_.data(), size.x, size.y, vw::PixelFormat::bgra};
        tracer_.emplace(stage.volume, stage.settings, image_);
        stop_ = {};
        drawing_ = onNewThread([this, token = stop_.get_token()] { tracer_->run(token); });
    }

    /// Throws whatever the drawing has thrown so far.
    [[nodiscard]] const vw::RayTracer<>& tracer() {
        if (drawing_.valid() && drawing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) drawing_.get();
        return *tracer_;
    }

    [[nodiscard]] const vw::ImageView& image() const { return image_; }

private:
    /// Throws whatever the drawing threw.
    void stop() {
        stop_.request_stop();
        if (drawing_.valid()) drawing_.get();
    }

    std::vector<std::uint32_t> pixels_;
    vw::ImageView image_;
    std::optional<vw::RayTracer<>> tracer_;
    std::stop_source stop_;
    std::future<void> drawing_;
};

}  // namespace example
