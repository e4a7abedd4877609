name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: python:3.11-bookworm  # .ci/run installs Debian 12's packages
      options: --privileged --init  # the tests make network namespaces, and check that no process is left
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*'  # the checkout belongs to the runner's user
      - run: .ci/run
        env:
          TEAMSMITH_NO_SKIPS: ""  # other people's data in ../shared is not part of the repository
