package hla

var ParseAddress = parseAddress
