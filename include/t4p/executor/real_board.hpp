#pragma once

#include "t4p/config/model.hpp"
#include "t4p/report/run_report.hpp"

namespace t4p::executor {

// Installs the wheels in a temporary directory of a machine that ssh reaches, and runs the tests of the
// project's recipe there. If it throws, the report shows how far it got.
void test_on_real_board(const std::string& host, const config::Project& project,
                        const std::vector<fs::path>& wheels, bool offline, report::RunReport& report);

// Installs the wheelhouse in `directory` into a new virtual environment on a machine that ssh reaches. Only
// then does the link `environment` there point to it.
void deploy_wheelhouse(const std::string& host, const config::Profile& profile, const fs::path& directory,
                       const std::string& environment);

}  // namespace t4p::executor
