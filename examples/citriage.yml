# Copy this to .github/workflows/citriage.yml.
name: citriage

on:
  workflow_run:
    workflows: [CI]  # the names of the workflows to watch
    types: [completed]
  issue_comment:  # answers to requests for approval
    types: [created]
  schedule:  # closed drafts, deadlines and missed events; it also keeps the state from expiring
    - cron: "0 6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  triage:
    if: >-
      github.event_name != 'issue_comment' ||
      startsWith(github.event.comment.body, '/') && startsWith(github.event.issue.title, 'Approval needed')
    # One at a time, since each job takes up the state of the last. A job that is dropped from the queue
    # loses nothing: the next reads all that has happened since.
    concurrency: citriage
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      actions: write
      checks: read
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: OWNER/citriage@main  # where you keep citriage; pin it to a commit
        with:
          mode: fix
          token: ${{ secrets.CITRIAGE_TOKEN || github.token }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
