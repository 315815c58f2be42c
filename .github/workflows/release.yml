# Builds the wheels and binaries for a tag, and attaches them to a draft release. A person publishes that.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, options: --zig --compatibility manylinux2014 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, options: --zig --compatibility manylinux2014 }
          - { os: macos-26, target: aarch64-apple-darwin, options: "" }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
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
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  # If a build has failed, this waits until that one has been run again. The others are kept.
  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_REPO: ${{ github.repository }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Attach the files and their checksums
        working-directory: dist
        run: |
          sha256sum -- *.whl *.tar.gz > SHA256SUMS
          gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1 ||
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "ledgerscan ${GITHUB_REF_NAME#v}" \
              --notes "[What has changed]($GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md)"
          gh release upload "$GITHUB_REF_NAME" --clobber -- *
