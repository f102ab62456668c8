name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        include:
          - { python: "3.11", resolution: lowest-direct }
          - { python: "3.11", resolution: highest }
          - { python: "3.12", resolution: highest }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
        env:
          RESOLUTION: ${{ matrix.resolution }}
