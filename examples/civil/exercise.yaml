# A river in flood, and a town that opens a sluice to a water meadow.
name: flood
model: model.yaml
end: 3d
members:
  river:
    run: python3 river.py
    env: &client {PYTHONPATH: ../../clients/python}  # not needed once the client is installed
  town:
    run: python3 town.py
    env: *client
