// Package must is for errors that only a bug can cause: in the set-up of a test or a benchmark, or from constant input.
package must

// Get returns the value, or panics with the error.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// Do panics with the error, if there is one.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Test is the part of testing.TB that Pass needs, so that the product doesn't link package testing.
type Test interface {
	Helper()
	Fatal(...any)
}

// Pass is Do that ends one test alone, so that its parallel neighbours still stop their guests.
func Pass(t Test, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
