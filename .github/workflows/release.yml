# A tag such as v0.1.0 publishes that version. docs/packaging.md says what must be set up first.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  # Runs the project's code and its dependencies' code, so it holds no credential and restores no cache.
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make dist
      - name: Check that the tag is the version
        run: test -f "dist/nacre_sandbox-${GITHUB_REF_NAME#v}.tar.gz"
      # Before any test dependency is installed. Nothing is published unless the rest of this job passes.
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: dist/
          if-no-files-found: error
      - run: make test
      - run: make reproducible

  attest:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          path: built
      - name: Gather the files, which each machine's sums must fit
        run: |
          mkdir dist
          cp built/*/nacre_sandbox-*.whl built/dist-ubuntu-24.04/nacre_sandbox-*.{tar.gz,cdx.json} dist/
          cd dist
          sort -u ../built/*/SHA256SUMS > SHA256SUMS
          sha256sum --check SHA256SUMS
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/

  pypi:
    needs: attest
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: dist
      - run: rm dist/SHA256SUMS dist/*.cdx.json
      - uses: pypa/gh-action-pypi-publish@release/v1

  github:
    needs: pypi
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
