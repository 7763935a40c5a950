// As much of Vulkan as it takes to run a compute shader over three storage buffers. Failures throw std::runtime_error.
#pragma once

#include <vulkan/vulkan.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace example {

/// A Vulkan object that destroys itself.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

/// A storage buffer that the host reads and writes directly.
struct Buffer {
    Owned<VkDeviceMemory> memory;
    Owned<VkBuffer> handle;
    std::span<std::byte> bytes;

    /// Copies `items` to the buffer, from item `first` on.
    template <class T>
    void write(std::span<const T> items, std::size_t first = 0) const {
        std::memcpy(bytes.subspan(first * sizeof(T), items.size_bytes()).data(), items.data(), items.size_bytes());
    }

    template <class T>
    [[nodiscard]] std::span<T> as() const {
        return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
    }
};

/// The system's first device, with no optional feature but that reads outside a buffer are harmless. It must outlive
/// what it makes.
class Device {
public:
    using Bindings = std::array<const Buffer*, 3>;

    Device();

    [[nodiscard]] std::string name() const { return properties_.deviceName; }
    [[nodiscard]] std::size_t largestBuffer() const { return properties_.limits.maxStorageBufferRange; }

    [[nodiscard]] Buffer makeBuffer(std::size_t bytes) const;

    template <class T>
    [[nodiscard]] Buffer upload(std::span<const T> items) const {
        Buffer buffer = makeBuffer(items.size_bytes());
        buffer.write(items);
        return buffer;
    }

    [[nodiscard]] Owned<VkPipeline> loadShader(const std::filesystem::path& spirv) const;

    /// Runs so many workgroups, and waits for them.
    void run(const Owned<VkPipeline>& shader, const Bindings& buffers, std::uint32_t across,
             std::uint32_t down = 1) const;

private:
    /// Calls `create(device, &info, nullptr, &handle)`.
    template <class Info, class Handle>
    Owned<Handle> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                       void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                       const std::type_identity_t<Info>& info) const;

    void openDevice();
    void makeBindings();

    Owned<VkInstance> instance_;
    VkPhysicalDevice physical_ = nullptr;
    VkPhysicalDeviceProperties properties_{};
    Owned<VkDevice> device_;
    std::uint32_t family_ = 0;
    VkQueue queue_ = nullptr;
    Owned<VkDescriptorSetLayout> setLayout_;
    Owned<VkPipelineLayout> layout_;
    Owned<VkDescriptorPool> descriptorPool_;
    VkDescriptorSet set_ = nullptr;
    Owned<VkCommandPool> commandPool_;
    VkCommandBuffer commands_ = nullptr;
};

}  // namespace example
