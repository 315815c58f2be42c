# Builds the wheels and binaries for a tag, and keeps them as artifacts. It publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, options: --zig --compatibility manylinux2014 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, options: --zig --compatibility manylinux2014 }
          - { os: macos-14, target: aarch64-apple-darwin, options: "" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup default 1.95.0 && pip install maturin ziglang
      - run: maturin build --release --out dist ${{ matrix.options }}
      - name: Try the wheel, and pack its binary
        run: |
          pip install --no-index dist/*.whl
          ledgerscan --version | grep -F "ledgerscan ${GITHUB_REF_NAME#v} "
          ledgerscan verify --project corpora/team --key-file corpora/team/sample.key
          tar -czf "dist/ledgerscan-$GITHUB_REF_NAME-${{ matrix.target }}.tar.gz" LICENSE \
            -C "$(dirname "$(command -v ledgerscan)")" ledgerscan
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
