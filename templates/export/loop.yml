{% import "export/steps.yml" as steps %}
{% set after = (triggers.after_main + triggers.after_pulls) | unique(true) | list %}
name: loopstate {{ name }}
{% if after %}
# workflow_run is safe here: the job checks out main, and takes nothing from the other run.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: {{ quoted(after) }}
    types: [completed]
{% if not triggers.after_pulls %}
    branches: {{ quoted([main]) }}
{% else %}
    branches-ignore: {{ quoted(["loop/**"] + ([] if triggers.after_main else [main])) }}
{% endif %}
{% else %}
on:
{% endif %}
{% if triggers.on_push %}
  push:
    branches: {{ quoted([main]) }}
{% if triggers.paths %}
    paths: {{ quoted(triggers.paths) }}
{% endif %}
{% endif %}
  schedule:
{% for cron in crons %}
    - cron: "{{ cron }}"
{% endfor %}
  workflow_dispatch:
permissions: {}
jobs:
  run:
{% if triggers.has_events %}
    # No job starts for a fork, or for a loop's own commit unless that has failed CI.
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
{% if triggers.on_push %}
      || github.event_name == 'push' && github.event.head_commit.committer.email != '{{ steps.email }}'
{% endif %}
{% if after %}
      || github.event.workflow_run.head_repository.full_name == github.repository
      && (github.event.workflow_run.conclusion == 'failure'
      || github.event.workflow_run.conclusion == 'timed_out'
      || github.event.workflow_run.conclusion == 'startup_failure'
      || github.event.workflow_run.conclusion == 'success'
      && github.event.workflow_run.head_commit.committer.email != '{{ steps.email }}')
{% endif %}
{% endif %}
    runs-on: ubuntu-latest
    concurrency: loopstate-run-{{ name }}
    permissions:
      contents: write # the ledger is a ref of this repository
{% for scope, access in permissions.items() %}
      {{ scope }}: {{ access }}
{% endfor %}
    steps:
{{ steps.checkout(main, proposes, needs_history) }}
      - uses: {{ steps.ours(action) }}
        env:
{{ steps.variables(proposes) }}
{% for variable, secret in secrets.items() %}
          {{ variable }}: {{ steps.expression("secrets." + secret) }}
{% endfor %}
        with:
          command: run
          loop: {{ quoted(loop) }}
          root: {{ quoted(root) }}
          manual: {{ steps.expression("github.event_name == 'workflow_dispatch'") }}
{% if triggers.has_events %}
          backstop: {{ backstop }}
{% endif %}
{% if install %}
          install: {{ quoted(install) }}
{% endif %}
      - name: Hand over what only this runner knows
        if: always()
        uses: {{ steps.ours(action) }}
        env:
{{ steps.variables(proposes) }}
        with:
          command: sync
          root: {{ quoted(root) }}
