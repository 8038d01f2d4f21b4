// Package faults has only tests. They kill, stop and cut off real processes: members, ABEs and NATS servers.
// Each has a quick form, and the flags -kills, -soak and -joint make campaigns of them. They need Linux.
package faults
