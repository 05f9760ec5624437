format: 1
name: releases
version: 1
tools: {default: allow}
rules:
  - {id: test-first, tools: [deploy], only_after: {tools: [run_tests]}}
  - {id: two, tools: [deploy], max_calls: 2}
