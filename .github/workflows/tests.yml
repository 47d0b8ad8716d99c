name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      # torch's default build for Linux brings gigabytes of CUDA.
      - name: Install scattergate, with torch for the CPU
        run: |
          python -m pip install uv
          python -m uv pip install --system --torch-backend cpu -e ".[dev]"

      - name: Check style, types and layers
        if: runner.os == 'Linux'
        run: pre-commit run --all-files --show-diff-on-failure

      - name: Build the manual
        if: runner.os == 'Linux'
        run: mkdocs build --strict

      # The public data sets are not in the repository. The slow tests do run.
      - name: Test
        run: python -m pytest -m "not data and not browser" --numprocesses auto --dist loadfile

      - name: Test the app in a browser
        if: runner.os == 'Linux'
        run: python -m pytest -m "browser and not data"
