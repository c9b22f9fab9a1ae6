#pragma once

#include "t4p/wheel/archive.hpp"
#include "t4p/wheel/bundler.hpp"

namespace t4p::wheel {

// CycloneDX 1.6, without the optional time and serial number, so that builds are reproducible.
std::string make_sbom(const WheelArchive& contents, const BundleRequest& request,
                      const std::vector<BundledLibrary>& bundled);

}  // namespace t4p::wheel
