package engine

// Alters reports whether a text would be stored otherwise than it is: with a secret masked, or cut short.
func (r *Run) Alters(text string) bool { return r.stored(text) != text }
