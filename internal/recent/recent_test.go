package recent

import "testing"

func TestOnlyTheLatestAreKeptInOrder(t *testing.T) {
	const total = 2*Limit + 7
	var m Map[int, int]
	for i := range total {
		if !m.Add(i, -i) || m.Add(i, 1) {
			t.Fatalf("%d is not new exactly once", i)
		}
	}
	next := total - Limit
	if m.Has(next - 1) {
		t.Error("too much is kept")
	}
	for key, value := range m.All() {
		if key != next || value != -key {
			t.Fatalf("got %d: %d, want %d", key, value, next)
		}
		next++
	}
	if next != total {
		t.Errorf("the entries end at %d", next)
	}
}
