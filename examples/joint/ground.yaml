name: ground
lookahead: 30s
publish: [Unit.Ground]
subscribe:
  Unit.Ground: [supply]
