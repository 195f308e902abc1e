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
        with:
          command: sync
          root: {{ root }}
      - name: Commit the log
        working-directory: {{ root }}
        env:
          LOG: {{ log }}
        run: |
          git add -- "$LOG"
          git diff --cached --quiet && exit 0
          git -c user.name=loopstate -c user.email=loopstate@localhost commit -m "Update the run log"
          git push
