// An SDL window that shows an image.
#pragma once

#define SDL_MAIN_HANDLED
#include <SDL.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../render/stage.hpp"

namespace example {

/// SDL's video, for as long as this lives.
class Display {
public:
    Display() {
        // With no display, SDL falls back on a driver that shows nothing.
        const std::string_view driver = SDL_Init(SDL_INIT_VIDEO) == 0 ? SDL_GetCurrentVideoDriver() : "";
        if (driver.empty() || driver == "offscreen" || driver == "dummy") {
            throw std::runtime_error("there is no display to show a window on; voxwalk-render draws to a file");
        }
    }
    Display(const Display&) = delete;
    Display& operator=(const Display&) = delete;
    ~Display() { SDL_Quit(); }
};

class Window {
public:
    Window(int width, int height)
        : window_(checked(SDL_CreateWindow("voxwalk-view", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width,
                                           height, SDL_WINDOW_RESIZABLE)),
                  SDL_DestroyWindow) {}

    [[nodiscard]] vw::Vec2i size() const {
        vw::Vec2i extent;
        SDL_GetWindowSize(window_.get(), &extent.x, &extent.y);
        return extent;
    }

    /// Copies a BGRA image, to be seen after the next call of `present`.
    void upload(const vw::ImageView& image, bool isDimmed) {
        const std::unique_ptr<SDL_Surface, decltype(&SDL_FreeSurface)> source(
            checked(SDL_CreateRGBSurfaceWithFormatFrom(image.pixels, image.width, image.height, 32, 4 * image.width,
                                                       SDL_PIXELFORMAT_BGRA32)),
            SDL_FreeSurface);
        SDL_SetSurfaceBlendMode(source.get(), SDL_BLENDMODE_NONE);
        if (isDimmed) SDL_SetSurfaceColorMod(source.get(), 80, 80, 80);
        SDL_BlitSurface(source.get(), nullptr, checked(SDL_GetWindowSurface(window_.get())), nullptr);
    }

    void present(const std::string& title) {
        SDL_UpdateWindowSurface(window_.get());
        SDL_SetWindowTitle(window_.get(), title.c_str());
    }

private:
    template <class T>
    static T* checked(T* made) {
        if (made == nullptr) throw std::runtime_error(std::string("cannot show a window: ") + SDL_GetError());
        return made;
    }

    std::unique_ptr<SDL_Window, decltype(&SDL_DestroyWindow)> window_;
};

}  // namespace example
