name: ferry
model: ../harbour/model.yaml
step: 1m
end: 1h
publish: [Vessel, Distress]
