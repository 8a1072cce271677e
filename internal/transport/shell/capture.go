package shell

import "strings"

// tailSize is room for an excerpt and for a secret that reaches into it.
const tailSize = 64 << 10

// Capture is a writer that keeps the beginning and the end of an output.
type Capture struct {
	Limit int
	// Overflow, if set, is returned by the write that passes Limit, which ends
	// the command. Otherwise the middle is dropped.
	Overflow error

	head strings.Builder
	tail []byte
}

func (c *Capture) Write(p []byte) (int, error) {
	kept := min(len(p), c.Limit-c.head.Len())
	c.head.Write(p[:kept])
	if kept == len(p) {
		return len(p), nil
	}
	if c.Overflow != nil {
		return kept, c.Overflow
	}
	if c.tail == nil {
		head := c.head.String()
		c.tail = []byte(head[max(0, len(head)-tailSize):])
	}
	c.tail = append(c.tail, p[kept:]...)
	if len(c.tail) > 2*tailSize {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-tailSize:])]
	}
	return len(p), nil
}

// Text returns the output, up to Limit.
func (c *Capture) Text() string { return c.head.String() }

// Tail returns the end of an output that passed Limit, and otherwise "".
func (c *Capture) Tail() string { return string(c.tail) }
