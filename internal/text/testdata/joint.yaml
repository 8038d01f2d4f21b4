name: joint
types:
  Side: [blue, red]
  Position: {lat: float64, lon: float64}
objects:
  Unit: {name: string, side: Side, position: Position}
  Unit.Ground: {strength: float64, supply: float64, route: "[]Position"}
  Depot: {fuel: int32, food: int32}
  Sample: {flag: bool, short: int16, long: int64, single: float32, double: float64, text: string, blob: bytes, ref: object}
  interaction: {at: int32, not: int32, two words: int32}
interactions:
  Engagement: {target: object}
  Engagement.AirToGround: {sorties: int32}
  Engagement.AirToGround.Strafe: {rounds: int32}
  Barrage: {centre: Position, metres: float64}
  Note: {n: int32}
