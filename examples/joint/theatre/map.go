// Package theatre holds the models of the joint example, and knows nothing of
// how they are connected. The forces and figures are invented; the places are
// on Sardinia. Blue advances north along three roads and lands its reserve from
// the sea; red comes south to meet it.
//
// Every model is plain data that encodes as JSON, walks slices and not maps,
// and draws no random numbers, so it can be saved and always repeats.
package theatre

import (
	"math"
	"time"
)

// Duration is how long the exercise lasts.
const Duration = 24 * time.Hour

// Side is who a unit belongs to.
type Side string

// The sides.
const (
	Blue Side = "blue"
	Red  Side = "red"
)

// Position is a place, in degrees.
type Position struct {
	Lat float64 `json:"lat"`
	Lon float64 `json:"lon"`
}

// Kilometres is the distance to q. On one island, the earth is flat enough.
func (p Position) Kilometres(q Position) float64 {
	const perDegreeNorth, perDegreeEast = 111.0, 85.4
	return math.Hypot((q.Lat-p.Lat)*perDegreeNorth, (q.Lon-p.Lon)*perDegreeEast)
}

// A Route is a line through places.
type Route []Position

// Length is in kilometres.
func (r Route) Length() (km float64) {
	for i := 1; i < len(r); i++ {
		km += r[i-1].Kilometres(r[i])
	}
	return km
}

// At is the place so many kilometres along, or the nearer end.
func (r Route) At(km float64) Position {
	km = max(km, 0)
	for i := 1; i < len(r); i++ {
		from, to := r[i-1], r[i]
		leg := from.Kilometres(to)
		if km < leg {
			return Position{from.Lat + (to.Lat-from.Lat)*km/leg, from.Lon + (to.Lon-from.Lon)*km/leg}
		}
		km -= leg
	}
	return r[len(r)-1]
}

var (
	cagliari = Position{39.25, 9.12}
	tortoli  = Position{39.93, 9.66}

	roads = [...]Route{
		// By Sanluri, Oristano and Macomer to Sassari.
		{cagliari, {39.38, 9.04}, {39.56, 8.90}, {39.90, 8.62}, {40.13, 8.82}, {40.27, 8.78}, {40.42, 8.77}, {40.73, 8.56}},
		// By Senorbì, Laconi, Sorgono and Ottana to Ozieri.
		{cagliari, {39.53, 9.13}, {39.74, 9.11}, {39.85, 9.05}, {40.03, 9.10}, {40.23, 9.04}, {40.41, 9.12}, {40.58, 9.00}},
		// Up the east coast, by Muravera, Tortolì, Dorgali and Siniscola to Olbia.
		{cagliari, {39.30, 9.30}, {39.42, 9.55}, {39.70, 9.56}, tortoli, {40.05, 9.63}, {40.29, 9.57}, {40.57, 9.67}, {40.90, 9.48}},
	}
	// From the port of Cagliari round Capo Carbonara to Arbatax.
	seaLane = Route{{39.19, 9.11}, {39.03, 9.45}, {39.03, 9.68}, {39.50, 9.82}, {39.90, 9.80}, {39.94, 9.71}}
	patrols = map[Side]Route{
		Blue: {{39.45, 9.74}, {39.85, 9.77}, {40.08, 9.80}, {40.25, 9.72}},
		Red:  {{40.45, 8.25}, {40.20, 8.38}, {40.00, 8.28}, {39.85, 8.38}, {39.80, 8.48}},
	}
	// Decimomannu and Alghero.
	airfields = map[Side]Position{Blue: {39.35, 8.97}, Red: {40.63, 8.29}}
)

const coastRoad = 2

// spread is a number from -1 to 1 that is evenly scattered over successive n.
func spread(n uint64) float64 {
	_, fraction := math.Modf(float64(n) * math.Phi)
	return 2*fraction - 1
}
