name: loopstate
description: Ask loopstate's gate, or run a whole loop under it, with the ledger on this repository's remote.
inputs:
  command:
    description: "check, run, finish, sync or audit. A skip or a deferral does not fail the step."
    default: check
  loop:
    description: The loop's name.
    default: ""
  run:
    description: For run, a shell command. By default, the loop's own from LOOP.md.
    default: ""
  install:
    description: For run, a shell command that installs the agent. It runs only if the gate says run.
    default: ""
  backstop:
    description: For run, in a job that events start, how often its schedule does.
    default: ""
  target:
    description: Pull requests or branches to claim, one to a line.
    default: ""
  paths:
    description: Globs to claim, one to a line.
    default: ""
  pick:
    description: Candidates, one to a line. The loop gets the free one that was served longest ago.
    default: ""
  tokens:
    description: The tokens to reserve or, for finish, those that were used.
    default: ""
  ttl:
    description: How long the lease lasts.
    default: ""
  manual:
    description: Pass over the cadence, the active hours and no-work.
    default: "false"
  lease:
    description: For finish, the lease that check gave.
    default: ""
  outcome:
    description: For finish, how the run went.
    default: ""
  error:
    description: For finish, what went wrong.
    default: ""
  push:
    description: For sync, also commit the log to main, and push it.
    default: "false"
  since:
    description: For audit, a duration, a date, or all.
    default: 7d
  root:
    description: The folder of the loop files.
    default: "."
outputs:
  decision:
    description: run, skip or defer.
    value: ${{ steps.gate.outputs.decision }}
  reason:
    description: ok, or why the run was refused.
    value: ${{ steps.gate.outputs.reason }}
  lease:
    description: The lease number, if the run was granted.
    value: ${{ steps.gate.outputs.lease }}
  mode:
    description: act or report-only.
    value: ${{ steps.gate.outputs.mode }}
  target:
    description: What the run is for, if anything. Hand it to a script through `env`.
    value: ${{ steps.gate.outputs.target }}
  branch:
    description: The branch of the run's proposal or, for sync, that of the records.
    value: ${{ steps.gate.outputs.branch }}
  url:
    description: The pull request of that branch or, for audit, the issue.
    value: ${{ steps.gate.outputs.url }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install loopstate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # The lines that it adds to the job's PATH and environment hold no input.
      run: | # zizmor: ignore[github-env]
        cd "$RUNNER_TEMP" # away from the project's own settings for uv
        home="$RUNNER_TEMP/loopstate"
        uv="$RUNNER_TEMP/loopstate-uv/bin/uv"
        if [ ! -e "$home/path/loopstate" ]; then
          "$PYTHON" -m pip install --quiet --disable-pip-version-check --target loopstate-uv uv==0.14.0
          "$uv" venv --quiet --python "$PYTHON" "$home"
          "$uv" pip install --quiet --python "$home" "$GITHUB_ACTION_PATH"
          mkdir "$home/path"
          ln -s "$home/bin/loopstate" "$home/path/"
        fi
        if [ -n "${LOOPSTATE_NOTIFY:-}" ] && [ ! -e "$home/notifies" ]; then
          "$uv" pip install --quiet --python "$home" "${GITHUB_ACTION_PATH}[notify]"
          touch "$home/notifies"
        fi
        echo "$home/path" >> "$GITHUB_PATH"
        echo "LOOPSTATE_STORE=git" >> "$GITHUB_ENV" # so that later steps use the same ledger
    # Inputs travel in the environment, so that none is ever read as shell code.
    - id: gate
      name: Ask the gate
      shell: bash
      env:
        LOOPSTATE_STORE: git
        LOOPSTATE_INSTALL: ${{ inputs.install }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_LOOP: ${{ inputs.loop }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_PICK: ${{ inputs.pick }}
        INPUT_ERROR: ${{ inputs.error }}
        INPUT_TOKENS: ${{ inputs.tokens }}
        INPUT_TTL: ${{ inputs.ttl }}
        INPUT_MANUAL: ${{ inputs.manual }}
        INPUT_LEASE: ${{ inputs.lease }}
        INPUT_OUTCOME: ${{ inputs.outcome }}
        INPUT_PUSH: ${{ inputs.push }}
        INPUT_BACKSTOP: ${{ inputs.backstop }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_ROOT: ${{ inputs.root }}
      run: exec "$RUNNER_TEMP/loopstate/bin/python" -I -m loopstate.cli.action
    - name: Keep the commits that are not pushed
      if: always() && steps.gate.outputs.bundle != ''
      uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
      with:
        name: ${{ steps.gate.outputs.bundle }}
        path: ${{ runner.temp }}/${{ steps.gate.outputs.bundle }}
