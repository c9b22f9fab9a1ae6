name: t4p
description: Builds, audits and tests Python wheels for other boards, and keeps the store between jobs
inputs:
  profiles:
    description: Names or files, separated by spaces
    required: true
  recipes:
    description: Names or files, separated by spaces; by default each profile's own list
    default: ""
  options:
    description: More options of `t4p build`, separated by spaces
    default: ""
  time-limit:
    description: When to stop, so that the store can be kept before the runner's own limit
    default: 5h
  max-size:
    description: How much of the store to keep, before compression
    default: 8G
outputs:
  finished:
    description: "`false` if the time limit came first; run the action again in a later job"
    value: ${{ steps.build.outputs.finished }}
runs:
  using: composite
  steps:
    - id: name
      shell: bash
      env:
        WHAT: ${{ runner.arch }} ${{ inputs.profiles }} ${{ inputs.recipes }}
      run: |
        prefix=t4p-$(sha256sum <<<"$WHAT" | cut -c1-16)-
        echo "prefix=$prefix" >>"$GITHUB_OUTPUT"
        echo "key=$prefix$(date +%s%N)" >>"$GITHUB_OUTPUT"
    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/t4p-store.tar.zst
        key: ${{ steps.name.outputs.key }}
        restore-keys: ${{ steps.name.outputs.prefix }}
    - uses: mamba-org/setup-micromamba@v2
    - shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/install-toolchain" "$RUNNER_TEMP/t4p-toolchain" >>"$GITHUB_PATH"
    - id: build
      shell: bash
      env:
        PROFILES: ${{ inputs.profiles }}
        WORDS: ${{ inputs.recipes }} ${{ inputs.options }}
        TIME_LIMIT: ${{ inputs.time-limit }}
        MAX_SIZE: ${{ inputs.max-size }}
      run: |
        set -o noglob
        arguments=($WORDS --time-limit "$TIME_LIMIT")
        for profile in $PROFILES; do arguments+=(--profile "$profile"); done
        status=0
        "$GITHUB_ACTION_PATH/scripts/ci-job" "$RUNNER_TEMP/t4p-store.tar.zst" "$MAX_SIZE" "${arguments[@]}" || status=$?
        if [ $status = 142 ]; then
          echo "::warning::t4p has reached its time limit. The next job goes on from here."
          echo finished=false >>"$GITHUB_OUTPUT"
        else
          [ $status != 0 ] || echo finished=true >>"$GITHUB_OUTPUT"
          exit $status
        fi
    - if: ${{ !cancelled() }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/t4p-store.tar.zst
        key: ${{ steps.name.outputs.key }}
