package hla

import "time"

var ParseAddress = parseAddress

func init() { firstComplaint = 400 * time.Millisecond }
