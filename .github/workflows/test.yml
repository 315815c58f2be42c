name: test
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
        with:
          # With another compiler, the instruction gate builds the commit of its baseline.
          fetch-depth: 0
      - run: rustup default 1.95.0 && rustup component add clippy rustfmt
      - run: .ci/run

  macos:
    runs-on: macos-26
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - run: rustup default 1.95.0
      - run: cargo test --locked
      - run: pip install '.[pyarrow]' matplotlib pandas pytest
      - run: pytest
