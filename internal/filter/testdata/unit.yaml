name: filters
types:
  Side: [blue, red, green]
  Position: {lat: float64, lon: float64}
  Coarse: {Latitude: float32, Longitude: float32}
  Geocentric: {X: float64, Y: float64, Z: float64}
  Fix: {source: string, position: Position}
objects:
  Unit:
    name: string
    side: Side
    ready: bool
    count: int16
    serial: int64
    fuel: float32
    strength: float64
    target: object
    route: "[]Position"
    position: Position
    coarse: Coarse
    world: Geocentric
    fix: Fix
