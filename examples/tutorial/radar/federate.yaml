name: radar
model: ../harbour/model.yaml
lookahead: 1s
end: 1h
subscribe:
  Vessel:
    create: [name]
    where: position.east < 5
