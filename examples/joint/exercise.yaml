# One day of an invented exercise on Sardinia. This is what `alsp demo` runs.
name: joint
model: model.yaml
end: 24h
members:
  ground: alsp demo member ground
  air: alsp demo member air
  naval: alsp demo member naval
  logistics: alsp demo member logistics
  sensor: alsp demo member sensor
