// Package hla is an HLA 4 run-time infrastructure that speaks the Federate Protocol.
//
// It only translates. Each joined federate gets a core and a node of its own, so to the confederation it is a
// member like any other, and no server is central. What HLA needs agreed beyond the core's rules, the federates
// settle among themselves by signals. Handles are derived from names, so they need no agreement at all.
//
// Handing a message to another goroutine costs more than the protocol does. So all the members that one server has
// in a federation share a mutex, and whoever has changed something drives them all until nothing moves. A call
// and the callbacks that it causes thus run on one goroutine.
package hla
