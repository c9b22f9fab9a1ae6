# Builds one profile. Run it again if it has reached its time limit. The stores of several would not fit the cache.
name: Boards
on:
  workflow_dispatch:
    inputs:
      profile:
        description: A profile's name
        required: true
      recipes:
        description: By default the profile's own list
      runner:
        description: ubuntu-24.04-arm suits a root whose compiler has no native replacement
        default: ubuntu-24.04
permissions:
  contents: read
concurrency: boards
jobs:
  build:
    runs-on: ${{ inputs.runner }}
    steps:
      - uses: actions/checkout@v4
      - name: Make room
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/hostedtoolcache
      - id: t4p
        uses: ./
        with:
          profiles: ${{ inputs.profile }}
          recipes: ${{ inputs.recipes }}
      - if: steps.t4p.outputs.finished != 'true'
        run: echo "Not finished. Run this job again." && exit 1
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ inputs.profile }}
          path: dist
