save_every: 25m
members:
  ferry: {run: go run ., dir: ferry}
  radar: {run: go run ., dir: radar}
  tug: {run: go run ., dir: tug}
