name: replaygate

# Add no `paths` filter: a required check that never starts blocks the merge for ever.
on:
  pull_request:
  merge_group:
  push:
    branches: [main, master]

permissions:
  contents: read

jobs:
  gate:
    name: replaygate
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
${agent_steps}      - uses: $action
        with:
          $inputs
          # tools: tools.json
          # A loosened policy fails until its digest, which the failed run prints, stands here.
          # List this file in CODEOWNERS, so that the line needs an owner's review.
          # accept-policy: sha256:...
