package refine

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([a-zµ]+)(?:,? +and +|,? *)`)
	durationUnits = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	}
)

// ParseDuration reads "1h30m", "2 hours" and "1 day, 6 hours". The result is never negative.
func ParseDuration(text string) (time.Duration, bool) {
	rest := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if exact, err := time.ParseDuration(rest); err == nil || rest == "" {
		return exact, err == nil && exact >= 0
	}
	var total float64
	for rest != "" {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil {
			return 0, false
		}
		count, err := strconv.ParseFloat(part[1], 64)
		unit, known := durationUnits[part[2]]
		if err != nil || !known {
			return 0, false
		}
		total, rest = total+count*float64(unit), rest[len(part[0]):]
	}
	return time.Duration(math.Round(total)), total < math.MaxInt64
}
