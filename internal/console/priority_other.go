//go:build !linux

package console

// giveWay does nothing, since a priority would hold for the whole process here.
func giveWay() {}
