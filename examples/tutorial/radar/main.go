// Command radar reports the vessels that enter and leave its range.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/tutorial/harbour"
	"github.com/alsp/alsp/federate"
)

func main() {
	f, err := federate.Open("federate.yaml", harbour.Classes)
	if err != nil {
		log.Fatal(err)
	}
	vessels := federate.ObjectsOf[harbour.Vessel](f)
	vessels.OnDiscover(func(v *harbour.Vessel) {
		fmt.Printf("minute %d: %s is in range\n", f.Now()/alsp.Minute, v.Name())
	})
	vessels.OnRemove(func(v *harbour.Vessel) {
		fmt.Printf("minute %d: %s is out of range\n", f.Now()/alsp.Minute, v.Name())
	})
	if err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
