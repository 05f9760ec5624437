format: 1
provider: python
python: agent:run
model: model-b
