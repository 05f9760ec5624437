format: 1
provider: anthropic
model: model-a
headers:
  anthropic-beta: feature-a
  api-key: {env: MODEL_API_KEY}
