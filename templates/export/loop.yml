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
  pull-requests: read
jobs:
  run:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      # Install the loop's agent here, and give its secrets to the next step.
      - uses: {{ action }}
{% if live %}
        env:
          GH_TOKEN: {% raw %}${{ github.token }}{% endraw +%}
{% endif %}
        with:
          command: run
          loop: {{ loop }}
          root: {{ root }}
          manual: {% raw %}${{ github.event_name == 'workflow_dispatch' }}{% endraw +%}
