members:
  ferry: {run: go run ., dir: ferry}
  radar: {run: go run ., dir: radar}
