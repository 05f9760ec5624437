format: 1
name: shop
version: 1
tools: {default: allow}
approvals: {tools: [refund]}
regression: {noisy: [approval_missing]}
