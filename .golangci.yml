version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - unconvert
    - revive
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
