name: logistics
lookahead: 30s
publish:
  - Unit.Ground: [supply, position]
  - Landing
subscribe:
  Unit.Ground: {create: [activity], attributes: [activity]}
