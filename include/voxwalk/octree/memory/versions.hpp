// Which versions of a volume share memory with which.
//
// A snapshot is a root that stays while the volume goes on. An edit copies a block before it first writes to it, so two
// versions share all that no edit between them reached. Each version is the child of the one that it was edited from,
// and going back to an older one starts a fork:
//
//     empty --- a --- b --- c
//                      `--- d --- the volume
//
// A block or a record never changes its place in space, and never returns to a version that has lost it. So the
// versions that have it are connected, and it belongs to one of them alone just when none of that one's neighbours has
// the same link at the same place. That takes no reference counts. A dropped version frees what it has alone, and its
// parent adopts its child. One with several children still connects them, and waits until all but one have gone.
#pragma once

#include <cstddef>

#include "../pool_view.hpp"

namespace voxwalk::detail {

struct Version {
    PoolRoot root;

    // These belong to the History's lock.
    std::size_t snapshots = 0;
    bool isQueued = false;
    Version* nextQueued = nullptr;

    // The rest changes in edits, and when a snapshot is taken.
    bool isDropped = false;
    Version* parent = nullptr;
    Version* firstChild = nullptr;
    Version* previousSibling = nullptr;
    Version* nextSibling = nullptr;

    [[nodiscard]] VOXWALK_ALWAYS_INLINE bool canGo() const noexcept {
        return isDropped && (firstChild == nullptr || firstChild->nextSibling == nullptr);
    }

    VOXWALK_PER_BUILD
    void detach() noexcept {
        if (parent == nullptr) return;
        (previousSibling != nullptr ? previousSibling->nextSibling : parent->firstChild) = nextSibling;
        if (nextSibling != nullptr) nextSibling->previousSibling = previousSibling;
        parent = previousSibling = nextSibling = nullptr;
    }

    VOXWALK_PER_BUILD
    void moveUnder(Version& newParent) noexcept {
        detach();
        parent = &newParent;
        nextSibling = newParent.firstChild;
        if (nextSibling != nullptr) nextSibling->previousSibling = this;
        newParent.firstChild = this;
    }
};

}  // namespace voxwalk::detail
