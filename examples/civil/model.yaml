name: flood
objects:
  Gauge: {place: string, metres: float64}
interactions:
  Sluice: {open: bool}
