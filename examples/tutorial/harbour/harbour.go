// Package harbour holds the Go types of the tutorial's model.
package harbour

//go:generate go run ../../../cmd/alsp gen model.yaml -o model_gen.go
