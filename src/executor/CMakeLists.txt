t4p_add_module(executor
  SOURCES artifact_publisher.cpp debug_shell.cpp deployment.cpp manifest.cpp message_stream.cpp migration.cpp
    pin_collection.cpp real_board.cpp remote_step.cpp resources.cpp runner.cpp step_executor.cpp step_job.cpp
  PUBLIC config report steps planner
  PRIVATE util graph python store sandbox rootfs remote resolver)
