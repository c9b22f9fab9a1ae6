t4p_add_module(steps
  SOURCES actions.cpp apply_patch.cpp apt_manager.cpp artifact_search.cpp audit_artifacts.cpp
    board_commands.cpp bundle_artifacts.cpp cargo_project.cpp compilers.cpp download_wheels.cpp environments.cpp execute.cpp fetch_crates.cpp
    fetch_index.cpp fetch_source.cpp
    import_root.cpp inputs.cpp package_layers.cpp probe_toolchain.cpp provenance.cpp requirements.cpp
    results.cpp run_command.cpp rust_release.cpp scripted_manager.cpp test_wheels.cpp workspace.cpp
  PUBLIC util graph audit config store fetch sandbox rootfs toolchain wheel
  PRIVATE python)
target_include_directories(t4p_steps SYSTEM PRIVATE ${TOML_HEADERS})
