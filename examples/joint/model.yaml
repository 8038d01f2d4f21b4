name: joint
types:
  Side: [blue, red]
  Position: {lat: float64, lon: float64}
  Activity: [waiting, carried, moving, fighting, holding]
objects:
  Unit: {name: string, side: Side, position: Position}
  Unit.Ground: {strength: float64, supply: float64, activity: Activity}
  Unit.Air: {aircraft: int32}
  Unit.Ship: {}
interactions:
  Engagement: {target: object, weight: float64}
  Engagement.AirToGround: {}
  Engagement.NavalGunfire: {}
  Contact: {target: object, position: Position}
  Landing: {target: object}
