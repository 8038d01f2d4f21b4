name: sensor
lookahead: 30s
publish: [Contact]
subscribe:
  Unit.Ground: {create: [side], attributes: [position, activity]}
