package diag

import (
	"context"
	"fmt"
)

// Progress is how far some long work has got. Total is 0 where that is not known.
type Progress struct {
	Done, Total int
	// Things says what is counted, as in "tests".
	Things string
}

func (p Progress) String() string {
	if p.Total == 0 {
		return fmt.Sprintf("%s: %d", p.Things, p.Done)
	}
	return fmt.Sprintf("%s: %d of %d", p.Things, p.Done, p.Total)
}

type progressKey struct{}

// WithProgress has the work that is done under a context tell a listener how far it has got.
func WithProgress(ctx context.Context, listen func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, listen)
}

// Tell passes the progress on to the context's listener, if it has one.
func (p Progress) Tell(ctx context.Context) {
	if listen, exists := ctx.Value(progressKey{}).(func(Progress)); exists {
		listen(p)
	}
}
