// Package arith has the integer arithmetic that package math lacks.
package arith

// GCD is the greatest common divisor. With a zero, it is the other number.
func GCD[T int | int64](a, b T) T {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
