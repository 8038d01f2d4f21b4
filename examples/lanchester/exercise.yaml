# Engel's model of Iwo Jima. The exact solution at day 36 is 51,985.2 against 216.8.
name: lanchester
model: model.yaml
end: 36d
members:
  attacker: go run .
  defender: go run .
