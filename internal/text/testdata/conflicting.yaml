name: joint
objects:
  Depot: {fuel: string}
