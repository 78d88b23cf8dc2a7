# Linux runs everything. On macOS and Windows `npm test` runs a part, and prints what it leaves out.
name: CI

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
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - name: Install the Rust that Cargo.toml names
        shell: bash
        run: |
          version=$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - uses: Swatinem/rust-cache@v2
      - name: Let bubblewrap make its namespaces
        if: runner.os == 'Linux'
        # The steps that `doctor` gives, so that the tests run under the profile that Ubuntu's users have.
        run: |
          sudo apt-get update && sudo apt-get install -y apparmor-profiles
          sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
          sudo sed -i 's/(attach_disconnected)/(attach_disconnected,mediate_deleted)/' /etc/apparmor.d/bwrap-userns-restrict
          sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
      - name: Every test and check
        if: runner.os == 'Linux'
        run: .ci/run
      - name: The tests that are not tied to Linux
        if: runner.os != 'Linux'
        run: npm test
      - name: Real tools under Seatbelt
        if: runner.os == 'macOS' && !cancelled()
        run: npx vitest run tests/daemon/real-tools.test.ts
      - name: Clippy on this system's own code
        if: runner.os != 'Linux' && !cancelled()
        run: cargo clippy --locked --workspace --all-targets -- --deny warnings
