package fedpro

// queue reuses its memory, and is cheapest to remove from at the front.
type queue[T any] struct {
	all  []T
	head int
}

func (q *queue[T]) items() []T { return q.all[q.head:] }

func (q *queue[T]) push(item T) {
	if q.head > len(q.all)/2 {
		q.all, q.head = append(q.all[:0], q.items()...), 0
	}
	q.all = append(q.all, item)
}

func (q *queue[T]) remove(i int) {
	items := q.items()
	copy(items[1:], items[:i])
	clear(items[:1])
	q.head++
}
