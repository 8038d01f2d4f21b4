// Package alsp makes independent simulations run as one.
//
// Simulations that [Join] the same confederation share time and objects, with no central node. Each declares what
// it publishes and subscribes to, calls [Simulation.Start], and then alternates between sending and waiting:
// [Simulation.Advance] for fixed steps, or [Simulation.Next] to go from event to event.
//
// A message with a time is an event. Every simulation gets events in the same order, in every run. A message sent
// [Untimed] is a dispatch, and arrives as soon as it can.
//
// All methods are safe to call from any goroutine, but only one wait can be under way at a time.
package alsp
