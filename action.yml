name: citriage
description: Triages this repository's red runs with no server, and leaves draft pull requests or hand-overs.

inputs:
  token:
    description: What citriage signs in with. CI starts by itself on its drafts only with an App's or a personal token.
    default: ${{ github.token }}
  mode:
    description: How far it may go, which is observe, comment or fix.
    default: comment
  settings:
    description: Further settings for this repository, as lines of the operator's file.
    default: ""
  anthropic-api-key:
    description: Without it, only rules and experiments are used.
    default: ""

runs:
  using: composite
  steps:
    - name: Prepare the sandbox
      shell: bash
      run: |
        command -v bwrap >/dev/null || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; }
        # Ubuntu grants user namespaces only to programs whose AppArmor profile allows them.
        if ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
          echo 'abi <abi/4.0>, profile citriage-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' |
            sudo apparmor_parser --replace
        fi

    - name: Install citriage
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/citriage-venv"
        "$RUNNER_TEMP/citriage-venv/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" \
          "$GITHUB_ACTION_PATH"

    # An artifact, since a job that `workflow_run` or `issue_comment` starts may not write to the cache.
    # Anyone's pull request can upload one of this name, so only the default branch's own count.
    - name: Restore the state
      id: restore
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        BRANCH: ${{ github.event.repository.default_branch || github.ref_name }}
      run: |
        mkdir -p "$RUNNER_TEMP/citriage/state"
        cd "$RUNNER_TEMP"
        run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=citriage-state&per_page=100" | jq '
          [.artifacts[] | select((.expired | not) and (.workflow_run |
            .head_repository_id == .repository_id and .head_branch == env.BRANCH))]
          | max_by(.created_at).workflow_run.id // empty')
        if [ -n "$run" ]; then
          gh run download "$run" --repo "$GITHUB_REPOSITORY" --name citriage-state
          tar --extract --file citriage-state.tgz --directory citriage
        fi

    - name: Triage
      shell: bash
      env:
        CITRIAGE_HOME: ${{ runner.temp }}/citriage
        GITHUB_TOKEN: ${{ inputs.token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        MODE: ${{ inputs.mode }}
        SETTINGS: ${{ inputs.settings }}
      run: |
        own=${GITHUB_WORKFLOW_REF%%@*}
        printf '[defaults]\nmode = "%s"\nworkflows = ["!%s"]\n[repositories."%s"]\n%s\n' \
          "$MODE" "${own##*/}" "$GITHUB_REPOSITORY" "$SETTINGS" >"$CITRIAGE_HOME/operator.toml"
        "$RUNNER_TEMP/citriage-venv/bin/citriage" serve --once

    - name: Pack the state
      if: always() && steps.restore.outcome == 'success'
      shell: bash
      run: tar --create --gzip --file "$RUNNER_TEMP/citriage-state.tgz" --directory "$RUNNER_TEMP/citriage" --exclude state/locks state

    - name: Keep the state
      if: always() && steps.restore.outcome == 'success'
      uses: actions/upload-artifact@v4
      with:
        name: citriage-state
        path: ${{ runner.temp }}/citriage-state.tgz
        retention-days: 7
        overwrite: true
