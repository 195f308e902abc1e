{% import "export/steps.yml" as steps %}
name: loopstate sync
on:
  schedule:
    - cron: "47 23 * * *"
  workflow_dispatch:
permissions: {}
jobs:
  sync:
    runs-on: ubuntu-latest
    concurrency: loopstate-sync
    permissions:
      contents: write # for the log and the notes
      issues: write # for the audit
      pull-requests: write # for the log, if main is protected
    steps:
{{ steps.checkout(main, true) }}
      - uses: {{ steps.ours(action) }}
        env:
{{ steps.variables(true) }}
        with:
          command: sync
          push: true
          root: {{ quoted(root) }}
      - name: Show the audit
        if: {{ steps.expression("!cancelled()") }}
        uses: {{ steps.ours(action) }}
        env:
{{ steps.variables(false) }}
        with:
          command: audit
          root: {{ quoted(root) }}
