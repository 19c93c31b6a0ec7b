package policy

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"
)

// Beyond these, exact arithmetic is not cheap and servers do not agree.
const (
	maxDigits   = 400
	maxExponent = 400
)

// number is a JSON number. Some servers read it exactly and others as float64, so it keeps both.
type number struct {
	text  string
	float float64
}

// parseNumber reads valid JSON. It fails on a number that is too extreme to judge.
func parseNumber(text string) (number, bool) {
	digits := text
	if at := max(strings.IndexByte(text, 'e'), strings.IndexByte(text, 'E')); at >= 0 {
		exponent, err := strconv.Atoi(text[at+1:])
		if digits = text[:at]; err != nil || exponent < -maxExponent || exponent > maxExponent {
			return number{}, false
		}
	}
	if len(digits) > maxDigits && len(digits)-strings.Count(digits, "-")-strings.Count(digits, ".") > maxDigits {
		return number{}, false
	}
	float, _ := strconv.ParseFloat(text, 64) // out of range gives infinity, as it does in servers
	return number{text, float}, true
}

func (n number) exact() *big.Rat {
	exact, _ := new(big.Rat).SetString(n.text)
	return exact
}

// compare orders two numbers in both ways.
func (n number) compare(other number) (exactly, asFloat int) {
	// Rounding keeps order, so the two can differ only where the floats are equal.
	if asFloat = cmp.Compare(n.float, other.float); asFloat != 0 || n.text == other.text {
		return asFloat, asFloat
	}
	return n.exact().Cmp(other.exact()), 0
}

// amount rounds up to four decimal places. What is beyond any maximum comes out just beyond it.
// It fails on a negative number.
func (n number) amount() (Amount, bool) {
	if whole, err := strconv.ParseUint(n.text, 10, 32); err == nil {
		return Amount(whole) * Unit, true
	}
	exact := n.exact()
	if exact.Sign() < 0 {
		return 0, false
	}
	exact.Mul(exact, big.NewRat(int64(Unit), 1))
	if exact.Cmp(big.NewRat(int64(maxAmount), 1)) > 0 {
		return maxAmount + 1, true
	}
	amount := Amount(new(big.Int).Quo(exact.Num(), exact.Denom()).Int64())
	if !exact.IsInt() {
		amount++
	}
	return amount, true
}

func (n *node) number() (number, bool) {
	if n.kind != kindNumber {
		return number{}, false
	}
	return parseNumber(n.text)
}

// scaled returns a number times scale, if that is a whole number from low to high.
func (n *node) scaled(scale, low, high int64) (int64, bool) {
	parsed, ok := n.number()
	if !ok {
		return 0, false
	}
	exact := parsed.exact()
	if !exact.Mul(exact, big.NewRat(scale, 1)).IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	value := exact.Num().Int64()
	return value, low <= value && value <= high
}
