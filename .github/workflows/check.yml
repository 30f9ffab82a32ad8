name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The oldest Rust that is supported. Lints differ between releases, so the checks keep to one.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt --no-self-update
      # Workbooks are recalculated on Linux. Elsewhere that test says that it is skipped.
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends libreoffice-calc
      - run: cargo xtask check
      - if: runner.os == 'Linux'
        run: cargo package --workspace --locked --no-verify
