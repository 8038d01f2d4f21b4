name: bench
objects:
  Entity: {a: float64, b: float64, c: float64, d: float64}
interactions:
  To0: {data: bytes}
  To1: {data: bytes}
  To2: {data: bytes}
  To3: {data: bytes}
  To4: {data: bytes}
  To5: {data: bytes}
  To6: {data: bytes}
  To7: {data: bytes}
