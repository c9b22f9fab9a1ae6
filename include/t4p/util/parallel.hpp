#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace t4p {

// Calls `work` with each number below `count`, on as many threads as pay. Throws one of the failures, if any.
template <typename Work>
void parallel_for(size_t count, const Work& work) {
  constexpr size_t min_per_thread = 16;
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t index = 0; (index = next++) < count;) work(index);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<size_t>(std::thread::hardware_concurrency(), count / min_per_thread))
    helpers.push_back(std::async(std::launch::async, drain));
  drain();
  for (auto& helper : helpers) helper.get();
}

}  // namespace t4p
