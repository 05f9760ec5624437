format: 1
name: benchmark-growth
version: 1
extends: [rules.yaml]
rules:
  - {id: after-error, tools: [order.refund], deny_when: "history.exists(c, c.error)"}
  - {id: same-order, tools: [order.refund], deny_when: '!history.exists(c, c.tool == "order.get" && c.args.order == args.order)'}
  - {id: ask, tools: [order.refund], when: args.amount > 0, needs_approval: true}
  - {id: seen, tools: [order.refund], only_after: {tools: [order.get], same: [order], succeeded: true}}
  - {id: next, tools: [order.get], followed_by: {tools: [order.refund], same: [order]}}
  - {id: total, tools: [order.refund], max_total: {argument: amount, limit: 1000, per: [order]}}
  - {id: stuck, max_repeats: {limit: 2, same_result: true, ignore: [card]}}
  - {id: budget, max_tokens: 1000}
