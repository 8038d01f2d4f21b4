name: lanchester
objects:
  Force: {strength: float64}
interactions:
  Fire: {troop_days: float64}   # how many fired, times for how long
