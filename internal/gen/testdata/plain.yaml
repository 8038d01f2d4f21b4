types:
  Flag: [civil, navy]
  Point: {lat: float64, lon: float32}
objects:
  Vessel: {name: string, flag: Flag, tracks: "[][]Point", near: "[]object", afloat: bool, photo: bytes}
interactions:
  Signal: {from: object, words: "[]string"}
  Signal.Distress: {souls: int64}
