package theatre

import (
	"encoding/json"
	"math"
	"testing"
	"time"
)

func TestRouteIsFollowedAndEnds(t *testing.T) {
	route := Route{{40, 9}, {41, 9}, {41, 10}}
	for km, want := range map[float64]Position{-5: {40, 9}, 55.5: {40.5, 9}, 111 + 42.7: {41, 9.5}, 1000: {41, 10}} {
		if got := route.At(km); got.Kilometres(want) > 1e-6 {
			t.Errorf("At(%v) = %v, want %v", km, got, want)
		}
	}
}

func TestColumnsMeetAndBothSidesLose(t *testing.T) {
	g := NewGround()
	broken := map[Side]int{}
	for now := GroundStep; now <= Duration; now += GroundStep {
		for _, u := range g.Step(now).Broken {
			broken[u.Side]++
		}
	}
	for _, side := range []Side{Blue, Red} {
		if n := broken[side]; n < 10 || n > 100 {
			t.Errorf("%s lost %d battalions: %v", side, n, g)
		}
	}
	t.Log(g)
}

func TestSquareLawIsConserved(t *testing.T) {
	g := new(Ground)
	blue, red := g.deploy(Blue, 0, 50), g.deploy(Red, 0, 52)
	blue.Strength, red.Strength = 1000, 800
	for range 12 {
		g.Step(0)
	}
	if got := math.Sqrt(blue.Strength*blue.Strength - red.Strength*red.Strength); math.Abs(got-600) > 5 || red.Strength > 600 {
		t.Errorf("strengths %v and %v do not keep the difference of their squares", blue.Strength, red.Strength)
	}
}

func TestSortieStrikesOnceAndItsFlightRests(t *testing.T) {
	a := NewAir()
	target := Track{Number: 7, Position: Position{40, 9}}
	if a.Request(0, Blue, target) == nil || a.Request(0, Blue, target) != nil {
		t.Fatal("want exactly one sortie against one target")
	}
	var strikes []Strike
	var now time.Duration
	for len(a.Flying) > 0 {
		now = a.Next()
		strikes = append(strikes, a.Run(now).Strikes...)
	}
	if len(strikes) != 1 || strikes[0].Target != 7 || a.Ready[Blue][flightsPerSide-1] != now+turnaround {
		t.Errorf("strikes %v, ready %v at %v", strikes, a.Ready, now)
	}
}

func TestGroundGoesOnAlikeFromJSON(t *testing.T) {
	original, copied := NewGround(), new(Ground)
	for now := GroundStep; now <= 8*time.Hour; now += GroundStep {
		if now == 5*time.Hour {
			data, _ := json.Marshal(original)
			if err := json.Unmarshal(data, copied); err != nil {
				t.Fatal(err)
			}
		}
		original.Step(now)
		copied.Step(now)
	}
	a, _ := json.Marshal(original)
	b, _ := json.Marshal(copied)
	if string(a) != string(b) {
		t.Error("the copy went another way")
	}
}
