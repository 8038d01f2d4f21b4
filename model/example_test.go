package model_test

import (
	"fmt"

	"github.com/alsp/alsp/model"
)

const joint = `name: joint
types:
  Side: [blue, red]
  Position: {lat: float64, lon: float64}
objects:
  Unit: {name: string, side: Side, position: Position}
  Unit.Ground: {strength: float64, supply: float64, route: "[]Position"}
interactions:
  Engagement: {target: object}
  Engagement.AirToGround: {sorties: int32}
`

func Example() {
	m := model.MustParse(joint)
	ground, _ := m.Class("Unit.Ground")
	slot, _ := ground.Slot("route")
	route := ground.Attributes[slot].Type

	data, _ := route.FromJSON(nil, []byte(`[{"lon": 8.5, "lat": 50}]`))
	json, _ := route.ToJSON(nil, data)
	fmt.Printf("%d bytes: %s\n", len(data), json)

	_, err := route.FromJSON(nil, []byte(`[{"lat": 50, "lon": "east"}]`))
	fmt.Println(err)
	// Output:
	// 24 bytes: [{"lat":50,"lon":8.5}]
	// [0].lon: float64 takes a number, not `"east"`
}

func ExampleModel_Extend() {
	air := model.MustParse("objects: {Unit: {name: string}, Unit.Air: {altitude: float64}}")
	received, _ := air.MarshalBinary()
	air, _ = model.Unmarshal(received)
	both, _ := model.MustParse(joint).Extend(air)
	for _, c := range both.Classes {
		fmt.Println(c.Index, c.Name, len(c.Attributes))
	}
	// Output:
	// 0 HLAobjectRoot 1
	// 1 Unit 4
	// 2 Unit.Ground 7
	// 3 Unit.Air 5
}

func ExampleType_Append() {
	type position struct{ Lat, Lon float64 }
	t, _ := model.MustParse(joint).Type("Position")
	data, _ := t.Append(nil, position{50, 8.5})

	var back position
	err := t.Decode(data, &back)
	fmt.Printf("%x\n%v %v\n", data, back, err)
	// Output:
	// 40490000000000004021000000000000
	// {50 8.5} <nil>
}

func ExampleType_Select() {
	t, _ := model.MustParse(joint).Type("Position")
	data, _ := t.FromJSON(nil, []byte(`{"lat": 50, "lon": 8.5}`))

	lon, _ := t.Select("lon")
	part, _ := lon.Locate(data)
	fmt.Println(lon.Type.Float(part))
	// Output: 8.5 <nil>
}
