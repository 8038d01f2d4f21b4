package federate

import (
	"cmp"
	"container/heap"
	"fmt"
	"reflect"
	"slices"

	"github.com/alsp/alsp"
)

// Task is scheduled work. It runs at its exact time, also between the steps of a time-stepped federate.
// Tasks that are due together run in the order in which they were made.
type Task struct {
	function
	f          *Federate
	order      int
	period     alsp.Time
	generation int   // entries from before the last Stop are void
	items      items // of an Agenda
}

// items is an Agenda of any type.
type items interface {
	run(item int)
	// stored returns pointers to all that has to be saved.
	stored() []any
	storable() error
}

type entry struct {
	at         alsp.Time
	task       *Task
	sequence   uint64
	generation int
	item       int
}

func (e *entry) void() bool { return e.generation != e.task.generation }

type schedule struct {
	queue      queue
	sequence   uint64
	tasks      int
	setUpTasks []*Task // those made before Run, by order, which a restored program has again
}

// queue is a heap that is changed through heap.Fix alone, which boxes nothing.
type queue []entry

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(any)     { panic("unused") }
func (q *queue) Pop() any     { panic("unused") }

func (q queue) Less(i, j int) bool {
	a, b := &q[i], &q[j]
	if a.at != b.at {
		return a.at < b.at
	}
	return cmp.Or(cmp.Compare(a.task.order, b.task.order), cmp.Compare(a.sequence, b.sequence)) < 0
}

func (q *queue) add(e entry) {
	*q = append(*q, e)
	heap.Fix(q, len(*q)-1)
}

func (q *queue) take() entry {
	first, last := (*q)[0], len(*q)-1
	(*q)[0], (*q)[last] = (*q)[last], entry{}
	if *q = (*q)[:last]; last > 0 {
		heap.Fix(q, 0)
	}
	return first
}

func (f *Federate) newTask(fn *function) *Task {
	t := &Task{function: *fn, f: f, order: f.tasks}
	if f.tasks++; f.ctx == nil {
		f.setUpTasks = append(f.setUpTasks, t)
	}
	return t
}

// NewTask makes a task that runs when [Task.At] says so.
func (f *Federate) NewTask(work func()) *Task { return f.newTask(plain(work)) }

// At schedules work to run once.
func (f *Federate) At(at alsp.Time, work func()) *Task {
	t := f.NewTask(work)
	t.At(at)
	return t
}

// Every schedules work at each multiple of a period that is still to come.
func (f *Federate) Every(period alsp.Time, work func()) *Task {
	t := f.NewTask(work)
	if period <= 0 {
		f.must(fmt.Errorf("the period of %s is %v: it must be more than 0", t.name(), period))
		return t
	}
	t.period = period
	t.At(nextMultiple(f.now, period))
	return t
}

func nextMultiple(after, period alsp.Time) alsp.Time { return (after - after%period).Plus(period) }

// At sets when the task runs next, in place of any earlier setting. A periodic task goes on from there.
// A time that has passed means as soon as possible.
func (t *Task) At(at alsp.Time) {
	t.Stop()
	t.enqueue(at, 0)
}

// Stop cancels the task until At is called again.
func (t *Task) Stop() { t.generation++ }

func (t *Task) enqueue(at alsp.Time, item int) {
	s := &t.f.schedule
	if len(s.queue) == cap(s.queue) { // so that moving a task again and again cannot fill the memory
		s.queue = slices.DeleteFunc(s.queue, func(e entry) bool { return e.void() })
		s.queue = slices.Grow(s.queue, len(s.queue))
		heap.Init(&s.queue)
	}
	s.sequence++
	s.queue.add(entry{max(at, t.f.now), t, s.sequence, t.generation, item})
}

func (f *Federate) nextDue() alsp.Time {
	for len(f.queue) > 0 && f.queue[0].void() {
		f.queue.take()
	}
	if len(f.queue) == 0 {
		return alsp.End
	}
	return f.queue[0].at
}

// runDue runs nothing at alsp.End, which stands for never. A federate starts there if it joins a finished run.
func (f *Federate) runDue() {
	for f.err == nil && f.nextDue() <= f.now && f.now < alsp.End {
		e := f.queue.take()
		if e.task.period > 0 {
			e.task.enqueue(e.at.Plus(e.task.period), 0)
		}
		if e.task.items == nil {
			f.call(&e.task.function, nil, nil)
			continue
		}
		f.running = &e.task.function
		e.task.items.run(e.item)
		f.running = nil
	}
}

// catchUp moves periodic work to its first time after now, for a federate that finds itself at another time.
func (f *Federate) catchUp(now alsp.Time, backwards bool) {
	for i := range f.queue {
		if e := &f.queue[i]; e.task.period > 0 && (e.at <= now || backwards) {
			e.at = nextMultiple(now, e.task.period)
		}
	}
	heap.Init(&f.queue)
}

// Agenda is one piece of work that is scheduled many times, each with a value: the event list of a discrete-event
// model. Unlike a closure, the value can be saved; it follows the rules of [Federate.Keep].
type Agenda[T any] struct {
	task   *Task
	work   func(T)
	values []T
	free   []int
}

// NewAgenda makes an empty agenda.
func NewAgenda[T any](f *Federate, work func(T)) *Agenda[T] {
	a := &Agenda[T]{work: work, task: f.newTask(&function{original: work})}
	a.task.items = a
	return a
}

// At has the work called with a value. Those of one time come in the order of these calls.
func (a *Agenda[T]) At(at alsp.Time, value T) {
	item := len(a.values)
	if last := len(a.free) - 1; last >= 0 {
		item, a.free = a.free[last], a.free[:last]
		a.values[item] = value
	} else {
		a.values = append(a.values, value)
	}
	a.task.enqueue(at, item)
}

func (a *Agenda[T]) run(item int) {
	a.free = append(a.free, item)
	a.work(a.values[item])
}

func (a *Agenda[T]) stored() []any { return []any{&a.values, &a.free} }

func (a *Agenda[T]) storable() error {
	return storable("its value", reflect.TypeFor[T](), map[reflect.Type]bool{})
}
