{{ mark }}
name: loopstate {{ name }}
on:
  schedule:
{% for cron in crons %}
    - cron: "{{ cron }}"
{% endfor %}
  workflow_dispatch:
permissions:
  contents: write # the ledger is a ref of this repository
  actions: read
  checks: read
  issues: read
  pull-requests: read
  statuses: read
jobs:
  run:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
{% if needs_history %}
          fetch-depth: 0 # to tell the loop's own commits from others'
{% endif %}
      # Install the loop's agent here, and give its secrets to the next step.
      - uses: {{ action }}
        env:
{% if live %}
          GH_TOKEN: {% raw %}${{ github.token }}{% endraw +%}
{% endif %}
          LOOPSTATE_NOTIFY: {% raw %}${{ secrets.LOOPSTATE_NOTIFY }}{% endraw +%}
        with:
          command: run
          loop: {{ loop }}
          root: {{ root }}
          manual: {% raw %}${{ github.event_name == 'workflow_dispatch' }}{% endraw +%}
      - name: Hand over what only this runner knows
        if: always()
        uses: {{ action }}
        env:
          LOOPSTATE_NOTIFY: {% raw %}${{ secrets.LOOPSTATE_NOTIFY }}{% endraw +%}
        with:
          command: sync
          root: {{ root }}
