format: 1
provider: agent
agent: app:agent
