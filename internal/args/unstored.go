package args

// Unstored keeps an argument out of state, as [Secret] does, but leaves it to the caller to mask
// its values. It is for one that mixes secrets with common words, such as a region's name.
func Unstored[T any](a Arg[T]) Arg[T] {
	if a.field != nil {
		a.field.Secret = true
	}
	return a
}
