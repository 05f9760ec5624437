format: 1
name: library
version: 1
tools: {allow: [renew]}
approvals: {tools: [renew]}
