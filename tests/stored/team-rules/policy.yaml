format: 1
name: payments
version: 1
tools: {default: allow}
approvals: {tools: [], user_says: '(?i)^yes'}
rules:
  - {id: big, tools: [refund], when: args.amount > 100, needs_approval: true}
  - {id: total, tools: [refund], max_total: {argument: amount, limit: 150.5, per: [order]}}
  - {id: look, tools: [refund], only_after: {tools: [lookup], same: [order], succeeded: true}}
  - {id: claim, reply: {matches: refunded, needs_call: [refund], succeeded: true}}
  - {id: receipt, tools: [refund], followed_by: {tools: [mail], same: [order]}}
  - {id: loop, max_repeats: {limit: 1, same_result: true, ignore: [note]}}
  - {id: budget, max_tokens: 1000, severity: warn}
  - id: who
    tools: [refund]
    deny_when: agent == "faq" && state.role == "guest" && !approved && history.exists(c, c.error)
