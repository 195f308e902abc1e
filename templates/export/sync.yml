{{ mark }}
name: loopstate sync
on:
  schedule:
    - cron: "47 23 * * *"
  workflow_dispatch:
permissions:
  contents: write
concurrency: loopstate-sync
jobs:
  sync:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - uses: {{ action }}
        env:
          LOOPSTATE_NOTIFY: {% raw %}${{ secrets.LOOPSTATE_NOTIFY }}{% endraw +%}
        with:
          command: sync
          push: true
          root: {{ root }}
