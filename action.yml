name: claimcheck
description: Check every published number against the saved runs, and annotate the lines that are wrong.
inputs:
  claims:
    description: The claims file, or its folder.
    default: claims.json
  strict:
    description: Whether an unlisted number or an unread post fails too, whatever the claims file says.
    default: "false"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      # Inputs arrive as variables, so that none can become part of the script.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        CLAIMS: ${{ inputs.claims }}
        STRICT: ${{ inputs.strict }}
      run: |
        # This Python finds its library only so in a container, and the job's own environment is left as it is.
        export LD_LIBRARY_PATH="$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/claimcheck"
        bin="$RUNNER_TEMP/claimcheck/bin"
        [ -d "$bin" ] || bin="$RUNNER_TEMP/claimcheck/Scripts"
        "$bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        flags=(--format github)
        if [ "$STRICT" = true ]; then flags+=(--strict); fi
        case "$CLAIMS" in -*) CLAIMS="./$CLAIMS" ;; esac
        "$bin/claimcheck" verify "$CLAIMS" "${flags[@]}"
