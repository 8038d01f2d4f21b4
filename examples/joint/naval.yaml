name: naval
lookahead: 30s
publish: [Unit.Ship, Engagement.NavalGunfire]
subscribe:
  Unit.Ship: [name]
  Unit.Ground:
    create: [side]
    attributes: [position]
    where: position within box(39.6, 8.3, 40.5, 8.7) or position within box(39.3, 9.5, 40.5, 9.7)
