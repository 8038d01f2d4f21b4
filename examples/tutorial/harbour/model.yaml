name: harbour
types:
  Point: {east: float64, north: float64}   # in kilometres from the quay
objects:
  Vessel: {name: string, position: Point, speed: float64}
  Vessel.Tug: {towing: object, route: "[]Point"}
interactions:
  Signal: {from: object}
  Signal.Distress: {souls: int32}
