# Copy this to .github/workflows in the repository that holds your policy.
name: policy
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  admitc:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      pull-requests: write
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - id: admitc
        uses: ./.github/actions/admitc # admitc's repository, as a submodule
        with:
          policy: policy
          bundle: bundle
          tests: policy
          manifests: apps
      - name: Show the findings on their lines
        if: ${{ !cancelled() && steps.admitc.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.admitc.outputs.sarif }}
          category: admitc
      # A fork's token cannot comment. The job's summary has the same text.
      - name: Comment with the diff
        if: ${{ !cancelled() && steps.admitc.outputs.diff != '' && github.event.pull_request.head.repo.full_name == github.repository }}
        run: |
          if [ "$CHANGED" = false ]; then
            gh pr comment "$NUMBER" --body-file "$DIFF" --edit-last || true # only to correct an earlier one
          else
            gh pr comment "$NUMBER" --body-file "$DIFF" --edit-last --create-if-none
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          CHANGED: ${{ steps.admitc.outputs.changed }}
          DIFF: ${{ steps.admitc.outputs.diff }}
