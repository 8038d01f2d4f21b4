package bench

import "fmt"

// The twins of the workloads on objects, in the text protocol.

func (t *textMember) registration() {
	if t.Index == 0 {
		t.counted = []string{"interaction"}
		t.await("publish Entity\nsubscribe interaction To0\nstart\nsync go", "synced")
		t.startClock()
		t.registerAll("")
		t.tally.Sent = 2 * t.Count
		t.pollUntil(1) // time would end without the late joiner
	} else if t.counted = []string{"create"}; t.Index == 1 {
		t.await("subscribe Entity\nstart\nsync go", "synced")
		t.startClock()
		t.pollUntil(t.Count)
		t.tally.Done = t.Count
		t.cue()
	} else {
		t.await("subscribe Entity\npublish interaction To0\nstart\ninteraction To0 {}\npoll", "polled")
		t.tally.Sent = 1
		t.pollUntil(t.Count)
	}
	if t.stopClock(); t.Index == 0 {
		t.tally.End = t.tally.Start // what it waited for is not part of the timed span
	}
	for granted := ""; granted != "end" && t.err == nil; {
		granted = t.await("next end", "grant")
	}
}

func (t *textMember) registerAll(stamp string) {
	for n := range t.share(0) {
		fmt.Fprintf(t.out, "register %d Entity\n", n)
		t.update("update m0:", n, stamp, n)
	}
}

func (t *textMember) pollUntil(received int64) {
	for t.tally.Received < received && t.err == nil {
		t.await("poll 1", "polled")
	}
}

func (t *textMember) populate(counted ...string) {
	fmt.Fprint(t.out, "publish Entity\nsubscribe Entity")
	if filter := t.filterText(); filter != "" {
		fmt.Fprint(t.out, " where ", filter)
	}
	fmt.Fprint(t.out, "\nstart\n")
	t.registerAll(" at 1")
	t.await("advance 1\nsync go", "synced")
	t.counted = counted
	t.startClock()
}

func (t *textMember) forEach(index int, format string) {
	for n := range t.share(index) {
		fmt.Fprintf(t.out, format, n)
	}
}

func (t *textMember) awaitAnswers() {
	t.await("advance 3", "grant")
	t.await("advance 5", "grant")
	t.stopClock()
	t.tally.Sent, t.tally.Done = t.share(0), t.tally.Received
}

func (t *textMember) locks() {
	t.populate("locked")
	t.forEach(0, "unlock m0:%d (a) at 2\n")
	t.forEach(1, "lock m0:%d (a) at 3\n")
	t.awaitAnswers()
}

func (t *textMember) refresh() {
	t.populate("update")
	t.forEach(1, "refresh m0:%d at 2\n")
	t.awaitAnswers()
}

func (t *textMember) churn() {
	t.populate("create", "update")
	for step := int64(2); step < 2+churnSteps; step++ {
		stamp := fmt.Sprint(" at ", step)
		for n := range t.share(0) {
			t.update("update m0:", n, stamp, t.churnNext(n, step))
		}
		t.await(fmt.Sprint("advance ", step), "grant")
	}
	t.stopClock()
}

func (t *textMember) save() {
	if t.populate("committed"); t.Index == 0 {
		fmt.Fprintln(t.out, "save", saveLabel, "at 2")
	}
	t.await("advance 3", "grant")
	t.pollUntil(1)
	t.stopClock()
	t.tally.Sent, t.tally.Done = 1, t.share(0)
}

func (t *textMember) restore() {
	t.await("start\nadvance 3", "grant")
	t.stopClock()
	if t.counted = []string{"update"}; t.Index == 0 {
		t.update("update m0:", t.Count-1, " at 4", 0)
		t.tally.Sent, t.tally.Done = 1, t.Count
	}
	t.await("advance 4", "grant")
}
