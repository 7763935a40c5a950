#include "vulkan.hpp"

#include <format>
#include <fstream>
#include <stdexcept>
#include <utility>
#include <vector>

// Vulkan's structs are made to be filled in part.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace example {
namespace {

void check(VkResult result, const char* doing) {
    if (result < 0)
        throw std::runtime_error(std::format("{} failed with Vulkan's error {}", doing, std::to_underlying(result)));
}

constexpr auto bindingCount = static_cast<std::uint32_t>(Device::Bindings{}.size());

}  // namespace

template <class Info, class Handle>
Owned<Handle> Device::make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                           void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                           const std::type_identity_t<Info>& info) const {
    Handle handle = nullptr;
    check(create(device_.get(), &info, nullptr, &handle), "making an object on the device");
    return {handle, [device = device_.get(), destroy](Handle made) { destroy(device, made, nullptr); }};
}

Device::Device() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_0};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance = nullptr;
    check(vkCreateInstance(&info, nullptr, &instance), "finding a Vulkan driver");
    instance_ = {instance, [](VkInstance made) { vkDestroyInstance(made, nullptr); }};
    openDevice();
    makeBindings();

    commandPool_ = make(vkCreateCommandPool, vkDestroyCommandPool,
                        {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                         .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                         .queueFamilyIndex = family_});
    const VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = commandPool_.get(),
                                          .commandBufferCount = 1};
    check(vkAllocateCommandBuffers(device_.get(), &one, &commands_), "making a command buffer");
}

void Device::openDevice() {
    std::uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance_.get(), &count, &physical_), "finding a Vulkan device");
    if (count == 0) throw std::runtime_error("there is no Vulkan device");
    vkGetPhysicalDeviceProperties(physical_, &properties_);

    vkGetPhysicalDeviceQueueFamilyProperties(physical_, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vkGetPhysicalDeviceQueueFamilyProperties(physical_, &count, families.data());
    while (family_ < count && (families[family_].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++family_;
    if (family_ == count) throw std::runtime_error(name() + " runs no compute shaders");

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = family_,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkPhysicalDeviceFeatures features{.robustBufferAccess = VK_TRUE};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .pEnabledFeatures = &features};
    VkDevice device = nullptr;
    check(vkCreateDevice(physical_, &info, nullptr, &device), "opening the device");
    device_ = {device, [](VkDevice made) { vkDestroyDevice(made, nullptr); }};
    vkGetDeviceQueue(device, family_, 0, &queue_);
}

void Device::makeBindings() {
    std::array<VkDescriptorSetLayoutBinding, bindingCount> bindings{};
    for (std::uint32_t i = 0; i < bindingCount; ++i)
        bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    setLayout_ = make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                       .bindingCount = bindingCount,
                       .pBindings = bindings.data()});
    VkDescriptorSetLayout setLayout = setLayout_.get();
    layout_ =
        make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
             {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &setLayout});
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, bindingCount};
    descriptorPool_ = make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                           {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                            .maxSets = 1,
                            .poolSizeCount = 1,
                            .pPoolSizes = &size});
    const VkDescriptorSetAllocateInfo one{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                          .descriptorPool = descriptorPool_.get(),
                                          .descriptorSetCount = 1,
                                          .pSetLayouts = &setLayout};
    check(vkAllocateDescriptorSets(device_.get(), &one, &set_), "making a descriptor set");
}

Buffer Device::makeBuffer(std::size_t bytes) const {
    Buffer buffer;
    buffer.handle = make(
        vkCreateBuffer, vkDestroyBuffer,
        {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device_.get(), buffer.handle.get(), &needs);
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical_, &memory);

    // Every device has such a type for every buffer.
    constexpr VkMemoryPropertyFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    std::uint32_t type = 0;
    while ((needs.memoryTypeBits >> type & 1) == 0 || (memory.memoryTypes[type].propertyFlags & mappable) != mappable)
        ++type;
    buffer.memory =
        make(vkAllocateMemory, vkFreeMemory,
             {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type});
    check(vkBindBufferMemory(device_.get(), buffer.handle.get(), buffer.memory.get(), 0), "binding a buffer");
    void* start = nullptr;
    check(vkMapMemory(device_.get(), buffer.memory.get(), 0, VK_WHOLE_SIZE, 0, &start), "mapping a buffer");
    buffer.bytes = {static_cast<std::byte*>(start), bytes};
    return buffer;
}

Owned<VkPipeline> Device::loadShader(const std::filesystem::path& spirv) const {
    std::vector<std::uint32_t> code(std::filesystem::file_size(spirv) / sizeof(std::uint32_t));
    const std::size_t bytes = std::span(code).size_bytes();
    if (!std::ifstream(spirv, std::ios::binary)
             .read(reinterpret_cast<char*>(code.data()), static_cast<std::streamsize>(bytes)))
        throw std::runtime_error(spirv.string() + " cannot be read");
    const auto module =
        make(vkCreateShaderModule, vkDestroyShaderModule,
             {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes, .pCode = code.data()});
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                     .module = module.get(),
                                                     .pName = "main"},
                                           .layout = layout_.get()};
    VkPipeline pipeline = nullptr;
    check(vkCreateComputePipelines(device_.get(), nullptr, 1, &info, nullptr, &pipeline), "compiling the shader");
    return {pipeline, [device = device_.get()](VkPipeline made) { vkDestroyPipeline(device, made, nullptr); }};
}

void Device::run(const Owned<VkPipeline>& shader, const Bindings& buffers, std::uint32_t across,
                 std::uint32_t down) const {
    for (std::uint32_t i = 0; i < bindingCount; ++i) {
        const VkDescriptorBufferInfo whole{buffers[i]->handle.get(), 0, VK_WHOLE_SIZE};
        const VkWriteDescriptorSet binding{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                           .dstSet = set_,
                                           .dstBinding = i,
                                           .descriptorCount = 1,
                                           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           .pBufferInfo = &whole};
        vkUpdateDescriptorSets(device_.get(), 1, &binding, 0, nullptr);
    }
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands_, &begin), "recording commands");
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, shader.get());
    vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_.get(), 0, 1, &set_, 0, nullptr);
    vkCmdDispatch(commands_, across, down, 1);
    const VkMemoryBarrier forHost{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &forHost, 0,
                         nullptr, 0, nullptr);
    check(vkEndCommandBuffer(commands_), "recording commands");
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    check(vkQueueSubmit(queue_, 1, &submit, nullptr), "starting the shader");
    check(vkQueueWaitIdle(queue_), "running the shader");
}

}  // namespace example
