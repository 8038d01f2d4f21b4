package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
)

const (
	untimed = simtime.Untimed
	second  = simtime.Second
)

type list = []string

var statements = map[string]Statement{
	``:                                   {Time: untimed},
	`  # {"a comment`:                    {Time: untimed},
	`join air lookahead 0.5 saves`:       {Verb: Join, Name: "air", Time: second / 2, Saves: true},
	`join "a\tb" observer`:               {Verb: Join, Name: "a\tb", Time: untimed, Observer: true},
	`join blue-1 lookahead 1e0`:          {Verb: Join, Name: "blue-1", Time: second},
	`join lookahead lookahead 0`:         {Verb: Join, Name: "lookahead"},
	"\tstart ":                           {Verb: Start, Time: untimed},
	`resign keep`:                        {Verb: Resign, Time: untimed, Keep: true},
	`publish Unit.Ground(at,"a b")`:      {Verb: Publish, Name: "Unit.Ground", Time: untimed, Attributes: list{"at", "a b"}},
	`publish "interaction"`:              {Verb: Publish, Name: "interaction", Time: untimed},
	`publish interaction interaction`:    {Verb: PublishInteraction, Name: "interaction", Time: untimed},
	`unpublish not`:                      {Verb: Unpublish, Name: "not", Time: untimed},
	`unpublish interaction Feu.Ouvert`:   {Verb: UnpublishInteraction, Name: "Feu.Ouvert", Time: untimed},
	`subscribe where where where = 1`:    {Verb: Subscribe, Name: "where", Time: untimed, Where: "where = 1"},
	`subscribe U create (a) interest ()`: {Verb: Subscribe, Name: "U", Time: untimed, Create: list{"a"}, Interest: list{}},
	`subscribe interaction K`:            {Verb: SubscribeInteraction, Name: "K", Time: untimed},
	`ignore interaction K`:               {Verb: IgnoreInteraction, Name: "K", Time: untimed},
	`unsubscribe Unité`:                  {Verb: Unsubscribe, Name: "Unité", Time: untimed},
	`unsubscribe interaction K`:          {Verb: UnsubscribeInteraction, Name: "K", Time: untimed},
	`register 7 U unlocked (id)`:         {Verb: Register, Name: "U", Time: untimed, Number: 7, Attributes: list{"id"}},
	`delete "a b":7 at 2`:                {Verb: Delete, Origin: "a b", Number: 7, Time: 2 * second},
	`delete "a:b:7"`:                     {Verb: Delete, Origin: "a:b", Number: 7, Time: untimed},
	`refresh at:1 (at) at 1`:             {Verb: Refresh, Origin: "at", Number: 1, Time: second, Attributes: list{"at"}},
	`refresh "a:1"`:                      {Verb: Refresh, Origin: "a", Number: 1, Time: untimed},
	`refresh at at 1`:                    {Verb: RefreshClass, Name: "at", Time: second},
	`lock a:1 (x, y)`:                    {Verb: Lock, Origin: "a", Number: 1, Time: untimed, Attributes: list{"x", "y"}},
	`unlock a:1 (x) at .5`:               {Verb: Unlock, Origin: "a", Number: 1, Time: second / 2, Attributes: list{"x"}},
	`locks a:18446744073709551615`:       {Verb: Locks, Origin: "a", Number: 1<<64 - 1, Time: untimed},
	"sync cafe\u0301":                    {Verb: Sync, Name: "cafe\u0301", Time: untimed},
	`verify`:                             {Verb: Verify, Time: untimed},
	`advance 1E+1`:                       {Verb: Advance, Time: 10 * second},
	`next end`:                           {Verb: Next, Time: simtime.End},
	`poll`:                               {Verb: Poll},
	`poll 2`:                             {Verb: Poll, Time: 2 * second},
	`sync sync`:                          {Verb: Sync, Name: "sync", Time: untimed},
	`save at at 3`:                       {Verb: Save, Name: "at", Time: 3 * second},
	`saved { } `:                         {Verb: Saved, Time: untimed, JSON: []byte(`{ }`)},
	`interaction at {}`:                  {Verb: Interaction, Name: "at", Time: untimed, JSON: []byte(`{}`)},
	`update a:1 at 1{"\u0078" : -1e3 , "y":["]",{}]}`: {
		Verb: Update, Origin: "a", Number: 1, Time: second, JSON: []byte(`{"\u0078" : -1e3 , "y":["]",{}]}`),
		Values: []Value{{"x", []byte(`-1e3`)}, {"y", []byte(`["]",{}]`)}},
	},
}

func TestStatements(t *testing.T) {
	for line, want := range statements {
		got, err := new(Parser).Parse([]byte(line))
		if err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		if len(got.Attributes) == 0 {
			got.Attributes = nil
		}
		if !reflect.DeepEqual(*got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", line, *got, want)
		}
	}
}

func nested(open, middle, shut string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(shut, depth)
}

var refusals = []struct {
	line   string
	code   refusal.Code
	advice string
}{
	{`advence 5`, refusal.Syntax, `"advence" is not a statement (did you mean "advance"?)`},
	{"\x1b[2J", refusal.Syntax, `"\x1b[2J" is not a statement: begin with one of advance,`},
	{`join air`, refusal.Syntax, "the line ends too soon: write join NAME lookahead SECONDS"},
	{`update é:1 at {}`, refusal.Syntax, `unexpected "{}" at column 15: write update NAME:NUMBER [at T] {...}`},
	{`update a:1 {"x": 1,}`, refusal.Syntax, "at column 20: the values must be one JSON object"},
	{`update a:1 {"x": 01}`, refusal.Syntax, "JSON object"},
	{`update a:1 {"x": NaN}`, refusal.Syntax, "JSON object"},
	{`update a:1 {"x": 1} at 5`, refusal.Syntax, "ends the line"},
	{`delete "a"`, refusal.Syntax, "NAME:NUMBER"},
	{`join "a observer`, refusal.Syntax, "column 6 is not a JSON string"},
	{"join \xff observer", refusal.Syntax, "UTF-8"},
	{`advance 5s`, refusal.Syntax, "is not a time"},
	{`publish interaction`, refusal.Syntax, "publish interaction KIND"},
	{`subscribe U where not = 1`, refusal.Syntax, "write a filter as"},
	{`subscribe U where side = red`, refusal.Syntax, `side = "red"`},
	{`subscribe U where state = idle`, refusal.Syntax, "enumerators and text in double quotes"},
	{`subscribe U where x = 1.`, refusal.Syntax, "is not a number"},
	{`subscribe U where p within box(1, 2, 3)`, refusal.Syntax, "box(SOUTH, WEST, NORTH, EAST)"},
	{`subscribe U where p within circle(1, 2)`, refusal.Syntax, "METRES"},
	{`subscribe U where p within polygon(1, 2, 3, 4)`, refusal.Syntax, "three corners"},
	{`advance -1`, refusal.Type, "out of range"},
	{`register 1.5 U`, refusal.Type, "whole number"},
	{`locks a:18446744073709551616`, refusal.Type, "whole number"},
	{`subscribe U where ` + nested("(", "x = 1", ")", MaxDepth+1), refusal.Limit, "64 levels"},
	{`subscribe U where ` + nested("not ", "x = 1", "", MaxDepth+1), refusal.Limit, "64 levels"},
	{`saved ` + nested(`{"a":`, "1", "}", MaxDepth+1), refusal.Limit, "64 levels"},
}

func TestRefusalsSayHowToPutItRight(t *testing.T) {
	var parser Parser
	for _, c := range refusals {
		_, err := parser.Parse([]byte(c.line))
		if !errors.Is(err, c.code) || !strings.Contains(err.Error(), c.advice) {
			t.Errorf("%s:\n got %s %v\nwant %s %s", c.line, refusal.CodeOf(err), err, c.code, c.advice)
		}
	}
}

func TestLimitsAreInclusive(t *testing.T) {
	var parser Parser
	longest := `saved {"a":"` + strings.Repeat("x", MaxLineBytes-14) + `"}`
	for _, line := range []string{
		`subscribe U where ` + nested("(", "x = 1", ")", MaxDepth),
		`subscribe U where ` + strings.Repeat("not (x = 1) or ", 1000) + "x = 1",
		`saved ` + nested(`{"a":`, "1", "}", MaxDepth),
		longest,
	} {
		if _, err := parser.Parse([]byte(line)); err != nil {
			t.Errorf("%.60s: %v", line, err)
		}
	}
	if _, err := parser.Parse([]byte(longest + " ")); !errors.Is(err, refusal.Limit) {
		t.Errorf("a line one byte too long: %v", err)
	}
}

func outline(f *Filter) string {
	if f.Terms == nil {
		return fmt.Sprint(f.Path, f.Literals)
	}
	terms := make([]string, len(f.Terms))
	for i, term := range f.Terms {
		terms[i] = outline(term)
	}
	return map[Op]string{Or: "or", And: "and", Not: "not"}[f.Op] + "(" + strings.Join(terms, "; ") + ")"
}

func TestFilterStructure(t *testing.T) {
	for text, want := range map[string]string{
		`not a = 1 and b = 2 or c = 3`:         `or(and(not([a] [1]); [b] [2]); [c] [3])`,
		`a=1 or b!=2 and not(c<3 or d>=-4)`:    `or([a] [1]; and([b] [2]; not(or([c] [3]; [d] [-4]))))`,
		`and between 1 and 2 and in in (true)`: `and([and] [1 2]; [in] [true])`,
		`"not"."a.b".c.d."e" = "x"`:            `[not a.b c d e] ["x"]`,
	} {
		f, err := ParseFilter(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := outline(f); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

var typicalUpdate = []byte(`update ground:71 at 1205.5 {"x":1205.25,"y":-3.5e-7,"name":"first","position":{"lat":50,"lon":8.5}}`)

func TestUpdatesAllocateNothing(t *testing.T) {
	var parser Parser
	line := []byte(`update ground:71 at 1205.5 {"x":1205.25,"y":-3.5e-7,"name":"first"}`)
	allocations := testing.AllocsPerRun(100, func() {
		if _, err := parser.Parse(line); err != nil {
			t.Fatal(err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations a line", allocations)
	}
}

func BenchmarkParseUpdate(b *testing.B) {
	var parser Parser
	b.ReportAllocs()
	for b.Loop() {
		if _, err := parser.Parse(typicalUpdate); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for line := range statements {
		f.Add(line)
	}
	for _, c := range refusals {
		f.Add(c.line)
	}
	var parser Parser
	f.Fuzz(func(t *testing.T, line string) {
		got, err := parser.Parse([]byte(line))
		switch {
		case err != nil && refusal.CodeOf(err) == "":
			t.Errorf("a refusal without a code: %v", err)
		case err == nil && got.Where != "":
			if _, err := ParseFilter(got.Where); err != nil {
				t.Errorf("the filter passes in its statement, but not alone: %v", err)
			}
		}
	})
}

func FuzzValuesAgreeWithEncodingJSON(f *testing.F) {
	f.Add(`"x":1205.25e-1,"y":[true,null,{"\"":"\\"}] , "z":"é"}`)
	f.Fuzz(func(t *testing.T, members string) {
		text := strings.ToValidUTF8("{"+members, "")
		got, err := new(Parser).Parse([]byte("saved " + text))
		if errors.Is(err, refusal.Limit) {
			return
		}
		var want map[string]json.RawMessage
		if wantErr := json.Unmarshal([]byte(text), &want); (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		if err != nil {
			return
		}
		split := map[string]json.RawMessage{}
		for _, v := range got.Values {
			split[v.Name] = v.JSON
		}
		if !reflect.DeepEqual(split, want) {
			t.Errorf("got %s, want %s", split, want)
		}
	})
}
