package kube

import (
	"math"
	"strconv"
	"strings"
)

// SameQuantity reports whether two resource quantities are equal, as "1Gi" and "1024Mi" are.
func SameQuantity(a, b string) bool {
	x, y := quantity(a), quantity(b)
	return a == b || math.Abs(x-y) <= 1e-12*math.Abs(x)
}

// quantity returns NaN for text that is no quantity.
func quantity(text string) float64 {
	const suffixes, unit = "num kMGTPE", 3
	scale := 1.0
	if number, binary := strings.CutSuffix(text, "i"); binary && number != "" {
		text, scale = number[:len(number)-1], math.Pow(1024, float64(strings.IndexByte("KMGTPE", number[len(number)-1])+1))
	} else if last := len(text) - 1; last > 0 && strings.IndexByte(suffixes, text[last]) >= 0 {
		text, scale = text[:last], math.Pow(1000, float64(strings.IndexByte(suffixes, text[last])-unit))
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return number * scale
}
