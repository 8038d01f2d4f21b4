// Package fedpro speaks the HLA 4 Federate Protocol below the HLA services: framing, sessions, heartbeats and
// resume, over TCP, TLS and WebSocket. A Session is the server's end and a Client the federate's.
//
// Handing a message from one goroutine to another costs more than decoding it. So one loop reads all of a server's
// connections, and handles the frequent calls there and then. On a client, whoever waits for a message reads the
// connection, and a standby goroutine steps in only when nobody has done so for some milliseconds, which keeps
// heartbeats and acknowledgements flowing past a busy caller. Output is queued and never blocks. It leaves in
// one write when the caller starts to wait, calls Flush or has filled a batch, or else after those milliseconds.
//
// A message is encoded before the function that takes it returns, so it may be reused at once. A message that is
// returned belongs to the caller, who may give it to pb.Recycle.
package fedpro
