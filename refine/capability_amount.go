package refine

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The ceilings that have units of their own. Any other name, such as usd, is a decimal number.
const (
	Calls = "calls"
	Size  = "size"
	Time  = "time"
)

const (
	decimalPlaces = 6
	decimalUnit   = 1_000_000
)

// Amount is a named quantity: a ceiling in an intent, or what an action uses.
type Amount struct {
	Name string `json:"name"`
	// Value counts calls, bytes or nanoseconds, and millionths under any other name, so that sums are exact.
	Value int64 `json:"value"`
}

func (a Amount) name() string { return a.Name }

var sizeUnits = []string{"B", "KB", "MB", "GB", "TB"}

// The exponent is short because big.Rat would expand it.
var quantitySyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:[0-9]{1,40}(?:\.[0-9]{1,40})?|\.[0-9]{1,40})(?:E[-+]?[0-9]{1,3})?) ?([A-Z]*)$`)
})

// ParseCeiling reads a declared quantity. Digits finer than its unit are dropped, so that it never grows.
func ParseCeiling(name, text string) (Amount, error) { return parseQuantity(name, text, false) }

// ParseAmount reads a requested quantity. Digits finer than its unit round up, so that nothing is free.
func ParseAmount(name, text string) (Amount, error) { return parseQuantity(name, text, true) }

func parseQuantity(name, text string, roundUp bool) (Amount, error) {
	exact, ok := exactQuantity(name, strings.Join(strings.Fields(text), " "))
	if !ok || name == Calls && !exact.IsInt() {
		example := map[string]string{Calls: "a whole number", Size: "a size such as 512KB or 1.5MB", Time: "a time such as 90s or 2h"}[name]
		if example == "" {
			example = "a number such as 12.50"
		}
		return Amount{}, fmt.Errorf("%s: %.40q is not %s, at or above zero", name, text, example)
	}
	value := new(big.Int).Quo(exact.Num(), exact.Denom())
	if roundUp && !exact.IsInt() {
		value.Add(value, big.NewInt(1))
	}
	if !value.IsInt64() || value.Int64() > MaxQuantity {
		return Amount{}, fmt.Errorf("%s: %.40q is above the limit of %s", name, text, Amount{name, MaxQuantity}.Quantity())
	}
	return Amount{name, value.Int64()}, nil
}

func exactQuantity(name, text string) (*big.Rat, bool) {
	if name == Time {
		duration, ok := ParseDuration(text)
		return big.NewRat(int64(duration), 1), ok
	}
	parts := quantitySyntax().FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return nil, false
	}
	unit, known := unitOf(name, parts[2])
	number, isNumber := new(big.Rat).SetString(parts[1])
	if !known || !isNumber {
		return nil, false
	}
	return number.Mul(number, big.NewRat(unit, 1)), true
}

func unitOf(name, suffix string) (unit int64, known bool) {
	switch {
	case name == Size && suffix != "":
		for power, spelled := range sizeUnits {
			if suffix == spelled || power > 0 && (suffix == spelled[:1] || suffix == spelled[:1]+"IB") {
				return 1 << (10 * power), true
			}
		}
		return 0, false
	case name == Size || name == Calls:
		return 1, suffix == ""
	default:
		return decimalUnit, suffix == ""
	}
}

// Quantity prints the value exactly, with its unit.
func (a Amount) Quantity() string {
	switch a.Name {
	case Calls:
		return strconv.FormatInt(a.Value, 10)
	case Time:
		return time.Duration(a.Value).String()
	case Size:
		value, power := a.Value, 0
		for ; value != 0 && value%1024 == 0 && power < len(sizeUnits)-1; power++ {
			value /= 1024
		}
		return strconv.FormatInt(value, 10) + sizeUnits[power]
	default:
		return strings.TrimSuffix(strings.TrimRight(big.NewRat(a.Value, decimalUnit).FloatString(decimalPlaces), "0"), ".")
	}
}

func (a Amount) String() string { return a.Name + ": " + a.Quantity() }

// AmountOf returns the value that a list gives to name.
func AmountOf(amounts []Amount, name string) (value int64, found bool) {
	for i := range amounts {
		if amounts[i].Name == name {
			return amounts[i].Value, true
		}
	}
	return 0, false
}

// AddAmount returns a copy of a sorted list with more added to it.
func AddAmount(amounts []Amount, more Amount) []Amount {
	value, _ := AmountOf(amounts, more.Name)
	return put(amounts, Amount{more.Name, sum(value, more.Value)})
}

// sum saturates, at a value above every ceiling.
func sum(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
