#pragma once

#include <chrono>
#include <string>

namespace t4p {

double get_seconds_since(std::chrono::steady_clock::time_point start);
// "1.2 s", "3 min 20 s"
std::string format_duration(double seconds);
// The current time, as in "2027-01-02T18:04:38.120Z".
std::string get_timestamp();

}  // namespace t4p
