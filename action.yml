name: replaygate
description: Judge an agent's recorded tool calls, and compare its traces, policy and tools with the base commit.
branding:
  icon: shield
  color: green

inputs:
  traces:
    description: The file or folder of traces, from the root of the repository.
    default: fixtures/boundary.jsonl
  policy:
    description: The policy file, or builtin:NAME.
    default: policies/boundary.yaml
  tools:
    description: A file of tool definitions to compare with the base commit's. `none` stops comparing one.
    default: ""
  stack:
    description: A stack file. Every trace must then be a recording of it.
    default: ""
  baseline:
    description: The known-good traces in the base commit, if not `traces`. With `none`, every finding fails.
    default: ""
  base:
    description: The commit, branch or tag to compare with, if not the one that the event implies.
    default: ""
  accept-policy:
    description: The digest of the one reviewed policy that may be looser than the base commit's.
    default: ""
  accept-tools:
    description: The digest of the one reviewed tools file that may fail `tools diff`.
    default: ""
  artifact:
    description: The name under which the reports are uploaded. Empty uploads nothing.
    default: replaygate

outputs:
  status:
    description: 0 pass, 1 findings or an unreviewed change, 2 the gate could not do its job.
    value: ${{ steps.gate.outputs.status }}
  reports:
    description: The folder that holds the report files.
    value: ${{ steps.gate.outputs.reports }}
  base:
    description: The commit that was compared with. Empty if there was none.
    value: ${{ steps.gate.outputs.base }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.13"
        update-environment: false

    # With -I, no file of the pull request is imported in place of a Python module.
    - id: install
      name: Install replaygate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # On a self-hosted runner or in a container, this Python does not find its own library.
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/replaygate-venv"
        python="$RUNNER_TEMP/replaygate-venv/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$RUNNER_TEMP/replaygate-venv/Scripts/python"; fi
        pip=("$python" -I -m pip install --quiet --disable-pip-version-check)
        # The lock file has the build backend too, so that the second line fetches nothing.
        "${pip[@]}" --require-hashes --only-binary=:all: -r "$GITHUB_ACTION_PATH/replaygate/action/locks/base.txt"
        "${pip[@]}" --no-index --no-deps --no-build-isolation "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: gate
      name: Run the gate
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        FETCH_TOKEN: ${{ github.token }}
        INPUT_TRACES: ${{ inputs.traces }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_TOOLS: ${{ inputs.tools }}
        INPUT_STACK: ${{ inputs.stack }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ACCEPT_POLICY: ${{ inputs.accept-policy }}
        INPUT_ACCEPT_TOOLS: ${{ inputs.accept-tools }}
      run: |
        "$PYTHON" -I -X utf8 -u -m replaygate.action

    - name: Upload the reports
      if: ${{ !cancelled() && inputs.artifact != '' && steps.gate.outputs.reports != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.gate.outputs.reports }}
