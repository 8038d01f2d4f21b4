// Package federate is the easy way to write a simulation in Go: typed objects, callbacks and scheduled work,
// with the joining, declaring, encoding, time keeping and saving done for it.
//
// "alsp gen" turns a model into Go types, and a configuration file says what the federate publishes and how it
// moves through time. The program opens the two, registers its callbacks and work, and calls [Federate.Run].
//
// Each cycle hands over what has arrived, runs the scheduled work that is due, runs the components, and publishes
// the objects that have changed. All of that happens on the goroutine that called Run, so model code needs no
// locks; only the methods that say so may be called from another.
//
// Few calls return an error. The first mistake, refusal or panic ends the run, and Run returns it.
package federate
