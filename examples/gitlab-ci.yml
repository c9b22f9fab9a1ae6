# .gitlab-ci.yml of a project that has t4p as the submodule t4p/. The runner's containers have to be privileged.
wheels:
  image: debian:13
  timeout: 3h
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    T4P_HOME: $CI_BUILDS_DIR/t4p-store-$CI_JOB_ID  # On a volume: a container's own root cannot hold overlays.
  before_script:
    - apt-get update && apt-get install --yes bzip2 ca-certificates curl
    - curl --fail --location https://micro.mamba.pm/api/micromamba/linux-64/latest | tar -xj -C /usr/local bin/micromamba
    - export PATH=$(t4p/scripts/install-toolchain /opt/t4p-toolchain):$PATH
  script:
    - t4p/scripts/ci-job .t4p/store.tar.zst 8G numpy --profile pi3-py313 --time-limit 2.5h
  after_script:
    - t4p/build/t4p clean --all
  cache:
    key: t4p-$CI_JOB_NAME_SLUG
    paths: [.t4p/store.tar.zst]
    when: always
  retry:
    max: 2
    exit_codes: 142  # The time limit.
  artifacts:
    paths: [dist]
