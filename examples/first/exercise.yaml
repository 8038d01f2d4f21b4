name: first
model: model.yaml
members:
  alice: go run .
  bob: go run .
