// Package scale holds the runs that show how far a confederation can grow. They are tests: small by default,
// and of full size with -full. Use -v to see the figures.
package scale
