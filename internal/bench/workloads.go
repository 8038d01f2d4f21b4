package bench

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/alsp/alsp"
)

type workload struct {
	play      func(*member, context.Context)
	unit      string
	lookahead alsp.Time
	// members and count are where a measurement starts, unless they are fixed.
	members                  int
	count                    int64
	fixedMembers, fixedCount bool
	sized                    bool // takes --bytes
	summarise                func(r *Result, count int64, last run)
}

const (
	second     = alsp.Second
	population = 100_000
)

var workloads = map[string]workload{
	"step":     {play: (*member).step, unit: "steps/s", lookahead: second, members: 2, count: 100},
	"sparse":   {play: (*member).sparse, unit: "events/s", lookahead: alsp.Millisecond, members: 4, count: 100},
	"phold":    {play: (*member).phold, unit: "events/s", lookahead: second, members: 2, count: 100},
	"exercise": {play: (*member).exercise, unit: "deliveries/s", lookahead: second, members: 2, count: 20},
	"stream":   {play: (*member).stream, unit: "deliveries/s", lookahead: second, members: 2, count: 30_000, sized: true},
	"ping": {
		play: (*member).ping, unit: "round trips/s", lookahead: second,
		members: 2, fixedMembers: true, count: 1000, sized: true, summarise: summarisePing,
	},
	"register": {
		play: (*member).registration, unit: "objects/s", lookahead: second,
		members: 3, fixedMembers: true, count: population, fixedCount: true, summarise: summariseRegistration,
	},
	"locks":   onPopulation((*member).locks, "locks/s"),
	"refresh": onPopulation((*member).refresh, "objects/s"),
	"churn":   onPopulation((*member).churn, "updates/s"),
	"save":    onPopulation((*member).save, "objects/s"),
	"restore": onPopulation((*member).restore, "objects/s"),
	"filter": {
		play: (*member).filter, unit: "deliveries/s", lookahead: second,
		members: 2, fixedMembers: true, count: 20, summarise: summariseFilter,
	},
	"idle": {
		play: (*member).idle, unit: "% of a core", lookahead: second,
		members: 4, count: 1, fixedCount: true, summarise: summariseIdle,
	},
}

func onPopulation(play func(*member, context.Context), unit string) workload {
	return workload{play: play, unit: unit, lookahead: second, members: 2, fixedMembers: true, count: population, fixedCount: true}
}

// runs lists the workloads that an interface has a twin of.
func runs(face string) []string {
	switch face {
	case "federate":
		return []string{"churn", "exercise", "locks", "phold", "register", "restore", "save"}
	case "text", "python":
		return slices.Sorted(maps.Keys(textWorkloads))
	}
	return Workloads()
}

func isLate(workload string, index int) bool { return workload == "register" && index == 2 }

func summarisePing(r *Result, _ int64, last run) {
	t := last.tallies[0]
	r.Rate = 1 / max(t.Median, 1).Seconds()
	r.MedianMicros, r.P99Micros = t.Median.Seconds()*1e6, t.P99.Seconds()*1e6
}

func summariseRegistration(r *Result, count int64, last run) {
	late := last.tallies[2]
	r.LateJoinSeconds = time.Duration(late.End - late.Start).Seconds()
	for _, t := range last.tallies {
		if t.Grown > 0 && r.Path != "memory" {
			r.BytesPerObject = append(r.BytesPerObject, t.Grown/count)
		}
	}
}

func summariseFilter(r *Result, _ int64, last run) {
	r.FilterNanos = &last.tallies[1].FilterNanos
}

func summariseIdle(r *Result, _ int64, last run) {
	r.Rate = 100 * last.cpuShare
	r.CPUPercent = new(r.Rate)
}
