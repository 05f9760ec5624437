      # These steps renew a stale recording from its stored model replies, with no secret. If they cannot, it
      # stays stale and the gate below fails. They run the pull request's code, so give this job no secrets.
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "$version"
      - name: Rerun the agent offline
        continue-on-error: true
        timeout-minutes: 10
        working-directory: $folder
        run: |
          $commands
