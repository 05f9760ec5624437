format: 1
provider: agent
agent: app:agent
interpreter: .venv/bin/python
deps: app:deps
run_tools: [calculator, "clock_*"]
