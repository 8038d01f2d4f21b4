// Package typed holds the generated types of the workloads that run on the federate layer.
package typed

import _ "embed"

//go:generate go run ../../../cmd/alsp gen model.yaml -o model_gen.go

// Model is the text of model.yaml.
//
//go:embed model.yaml
var Model string
