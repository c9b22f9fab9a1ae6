# .github/workflows/wheels.yml of a project that has t4p as the submodule t4p/.
name: Wheels
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  wheels:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - id: t4p
        uses: ./t4p
        with:
          profiles: pi3-py313 pi4-py313
          recipes: numpy
      - if: steps.t4p.outputs.finished != 'true'
        run: echo "Not finished. Run this job again." && exit 1
      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: dist
