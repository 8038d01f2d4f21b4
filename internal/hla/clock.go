package hla

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/simtime"
)

// logical is an HLA time or interval, as its eight bytes read. None is negative, and floats that are not order as
// their bits do, so both kinds of time compare as numbers, and one more is the next time there is.
type logical int64

// untimed stands in for the time of a message that has none.
const untimed logical = -1

// clock is a federation's kind of time. An integer counts nanoseconds, and a float seconds.
type clock struct{ integer bool }

const (
	floatTime   = "HLAfloat64Time"
	integerTime = "HLAinteger64Time"
)

func clockNamed(name string) (clock, error) {
	if name != "" && name != floatTime && name != integerTime {
		return clock{}, throw("CouldNotCreateLogicalTimeFactory", "there is no time implementation %q: use %s or %s", name, floatTime, integerTime)
	}
	return clock{name == integerTime}, nil
}

func (c clock) String() string {
	if c.integer {
		return integerTime
	}
	return floatTime
}

func fromFloat(seconds float64) logical { return logical(math.Float64bits(seconds)) }
func (t logical) float() float64        { return math.Float64frombits(uint64(t)) }

func (c clock) final() logical {
	if c.integer {
		return math.MaxInt64
	}
	return fromFloat(math.MaxFloat64)
}

func (c clock) read(data []byte, exception string) (logical, error) {
	if len(data) != 8 {
		return 0, throw(exception, "a value of %v has 8 bytes, not %d", c, len(data))
	}
	t := logical(binary.BigEndian.Uint64(data))
	if !c.integer && t.float() == 0 { // minus zero too
		return 0, nil
	}
	if t < 0 || t > c.final() {
		return 0, throw(exception, "%s is out of range: a value of %v is finite and not negative", c.text(t), c)
	}
	return t, nil
}

func (c clock) time(t *pb.LogicalTime) (logical, error) {
	return c.read(t.GetData(), "InvalidLogicalTime")
}

func (t logical) append(b []byte) []byte { return binary.BigEndian.AppendUint64(b, uint64(t)) }

func (t logical) wire() *pb.LogicalTime { return &pb.LogicalTime{Data: t.append(nil)} }

func (c clock) text(t logical) string {
	if c.integer {
		return strconv.FormatInt(int64(t), 10)
	}
	return strconv.FormatFloat(t.float(), 'g', -1, 64)
}

func (c clock) plus(t, span logical) logical {
	if c.integer {
		return logical(simtime.Time(t).Plus(simtime.Time(span)))
	}
	return min(fromFloat(t.float()+span.float()), c.final())
}

func (c clock) minus(t, earlier logical) logical {
	if c.integer {
		return t - earlier
	}
	return fromFloat(t.float() - earlier.float())
}

// native rounds to the nanosecond.
func (c clock) native(t logical) simtime.Time {
	if c.integer {
		return simtime.Time(t)
	}
	return simtime.FromSeconds(t.float())
}

func (c clock) logical(t simtime.Time) logical {
	switch {
	case t == simtime.End:
		return c.final()
	case c.integer:
		return logical(t)
	}
	return fromFloat(t.Seconds())
}

// lookahead errs on the short side, so that rounding cannot put a valid stamp before the core's promise.
func (c clock) lookahead(span logical) simtime.Time {
	native := min(c.native(span), simtime.End-1)
	if c.logical(native) != span {
		native = max(native-2, 0)
	}
	return native
}
