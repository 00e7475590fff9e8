name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # The tests expect Debian 12's tools and Node 20, and make namespaces, cgroups and a Docker Engine of their own.
    container:
      image: node:20-bookworm
      options: --privileged --cgroupns=host --init --volume /tmp
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
