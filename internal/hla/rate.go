package hla

// hertz returns the value of an update rate, which is 0 for no limit.
func (f *federate) hertz(designator string) (float64, error) {
	known := []string{"HLAdefault"}
	for _, rate := range f.model.UpdateRates {
		if known = append(known, rate.Name); rate.Name == designator {
			return rate.Hertz, nil
		}
	}
	if designator == "" || designator == known[0] || designator == "HLAdefaultUpdateRate" {
		return 0, nil
	}
	return 0, throw("InvalidUpdateRateDesignator", "the FOM has no update rate %q: it has %q", designator, known)
}

func (f *federate) faster(a, b string) bool {
	first, _ := f.hertz(a)
	second, _ := f.hertz(b)
	return second != 0 && (first == 0 || first > second)
}

// rateOf returns the rate at which the federate subscribes to an attribute.
func (f *federate) rateOf(a *attribute) float64 {
	rate := a.plain.rate
	if a.regional.on && (!a.plain.on || f.faster(a.regional.rate, rate)) {
		rate = a.regional.rate
	}
	if rate == "" {
		return 0
	}
	hertz, _ := f.hertz(rate) // it was checked when it was subscribed
	return hertz
}
