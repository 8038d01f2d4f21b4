package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGeneratedCodeIsCurrent(t *testing.T) {
	want, err := generate("..")
	if err != nil {
		t.Fatal(err)
	}
	if present, _ := filepath.Glob("../*.pb.go"); len(present) != len(want) {
		t.Errorf("there are %d generated files, want %d", len(present), len(want))
	}
	for name, text := range want {
		got, err := os.ReadFile(filepath.Join("..", name))
		if err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != text {
			t.Errorf("%s is stale: run go generate ./internal/fedpro/pb", name)
		}
	}
}
