name: review

# pull_request, and not pull_request_target: a fork's code gets no secrets and a read-only token.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]

permissions: {}

concurrency:
  group: review-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    outputs:
      markdown: ${{ steps.review.outputs.markdown }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the base revision is needed
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - run: bash .ci/run
        env:
          TORCH: cpu # and not 3 GB of CUDA
      - id: review
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          BASE: origin/${{ github.base_ref }}
          ACCEPT: ${{ contains(github.event.pull_request.labels.*.name, 'accept') && 'yes' || '' }}
        run: |
          status=0
          .venv/bin/fewbits review "$BASE" ${ACCEPT:+--accept} > "$RUNNER_TEMP/review.md" || status=$?
          cat "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"
          echo "markdown=$(head -c 60000 "$RUNNER_TEMP/review.md" | base64 -w0)" >> "$GITHUB_OUTPUT"
          exit "$status"

  # The only job that may write. It checks nothing out, and runs none of the change's code.
  comment:
    needs: check
    if: >-
      !cancelled() && needs.check.outputs.markdown != ''
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          MARKDOWN: ${{ needs.check.outputs.markdown }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          base64 -d <<< "$MARKDOWN" > review.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.user.login == "github-actions[bot]" and (.body | startswith("## fewbits against"))'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq ".[] | select($ours) | .id" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@review.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@review.md
          fi
