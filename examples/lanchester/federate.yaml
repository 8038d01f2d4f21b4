# Both sides use this file. The exercise gives each its name.
model: model.yaml
step: 10m
end: 36d
publish: [Force, Fire]
