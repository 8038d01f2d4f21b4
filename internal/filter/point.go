package filter

import "math"

const (
	radiansPerDegree = math.Pi / 180

	// The WGS 84 ellipsoid, in metres.
	equatorialRadius = 6378137.0
	polarRadius      = equatorialRadius * (1 - 1/298.257223563)
	meanRadius       = (2*equatorialRadius + polarRadius) / 3
)

// vector points from the Earth's centre: x to latitude and longitude 0, z to the north pole.
type vector struct{ x, y, z float64 }

// upAt returns the unit vector that points straight up at a place given in degrees.
func upAt(lat, lon float64) vector {
	sinLat, cosLat := math.Sincos(lat * radiansPerDegree)
	sinLon, cosLon := math.Sincos(lon * radiansPerDegree)
	return vector{cosLat * cosLon, cosLat * sinLon, sinLat}
}

// upThrough returns a vector along the ellipsoid's normal through a geocentric position. One step of
// Bowring's formula is good to well under a millimetre up to 100 km, and to centimetres beyond.
// The Earth's centre, which simulations send for "nowhere yet", gives NaN.
func upThrough(p vector) vector {
	const a, b = equatorialRadius, polarRadius
	u, v := (p.x*p.x+p.y*p.y)*(b*b), p.z*a
	square := u + v*v
	k := (a*a - b*b) / (square * math.Sqrt(square))
	flat := 1 - k*u*(b/a)
	return vector{p.x * flat, p.y * flat, p.z + k*v*v*v*(1/b)}
}

func (v vector) unit() vector {
	k := 1 / math.Sqrt(v.x*v.x+v.y*v.y+v.z*v.z)
	return vector{v.x * k, v.y * k, v.z * k}
}

// wrap brings a difference of longitudes into [-180, 180].
func wrap(degrees float64) float64 {
	switch {
	case math.Abs(degrees) > 540:
		return math.Remainder(degrees, 360)
	case degrees > 180:
		return degrees - 360
	case degrees < -180:
		return degrees + 360
	}
	return degrees
}
