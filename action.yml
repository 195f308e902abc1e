name: loopstate
description: Ask loopstate's gate, or run a whole loop under it, with the ledger on this repository's remote.
inputs:
  command:
    description: "check, run, finish or sync. A skip or a deferral does not fail the step."
    default: check
  loop:
    description: The loop's name.
    default: ""
  run:
    description: For run, a shell command. By default, the loop's own from LOOP.md.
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
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install loopstate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home="$RUNNER_TEMP/loopstate"
        if [ ! -e "$home/path/loopstate" ]; then
          "$PYTHON" -m venv "$home"
          "$home/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
          mkdir "$home/path"
          ln -s "$home/bin/loopstate" "$home/path/"
        fi
        if [ -n "${LOOPSTATE_NOTIFY:-}" ] && [ ! -e "$home/notifies" ]; then
          "$home/bin/pip" install --quiet --disable-pip-version-check "${GITHUB_ACTION_PATH}[notify]"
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
        INPUT_ROOT: ${{ inputs.root }}
      run: exec "$RUNNER_TEMP/loopstate/bin/python" -I -m loopstate.cli.action
