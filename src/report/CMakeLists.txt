t4p_add_module(report
  SOURCES diagnosis.cpp history.cpp package_index.cpp pages.cpp progress.cpp run_report.cpp step_log.cpp
  PUBLIC util store
  PRIVATE wheel
  LIBRARIES PkgConfig::yaml)
