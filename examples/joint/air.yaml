name: air
lookahead: 30s
publish: [Unit.Air, Engagement.AirToGround]
subscribe:
  Unit.Air: [name]
  Unit.Ground:
    create: [position]
    attributes: []
    where: side = "blue" and activity = "fighting"
