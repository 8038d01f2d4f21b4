# A member needs no program: script.txt is fed to `alsp acm` as it stands.
name: scripted
model: ../first/model.yaml
members:
  alice: go run ../first
  script:
    text: script.txt
