#pragma once

#include <cstddef>
#include <functional>

namespace fieldwalk {

/// Calls `work(0)` to `work(count - 1)` on all cores, and rethrows what any call threw.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace fieldwalk
