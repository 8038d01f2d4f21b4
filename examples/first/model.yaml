name: first
interactions:
  Greeting: {}
