package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxGrowth is how much longer a job may take on ten times the input. It leaves room for sorting, caches and noise.
const maxGrowth = 15

var (
	widthName = regexp.MustCompile(`^(\w+)/size=(\d+)/(.+)$`)
	word      = regexp.MustCompile(`[A-Z][a-z]*`)
)

// widthTable has a row for each job on each input, with its time at each size.
func widthTable(r Results) table {
	type job struct{ input, name string }
	var jobs []job
	sizes, times := map[job][]string{}, map[job][]float64{}
	for _, name := range r.names {
		parts := widthName.FindStringSubmatch(name)
		if parts == nil {
			continue
		}
		at := job{parts[1], parts[3]}
		if !slices.Contains(jobs, at) {
			jobs = append(jobs, at)
		}
		size, _ := strconv.ParseFloat(parts[2], 64)
		sizes[at], times[at] = append(sizes[at], count(size)), append(times[at], r.Get(name, seconds))
	}

	rows := table{{"Input", "Sizes", "Job", "Times", "Last step", ""}}
	for index, at := range jobs {
		var shown []string
		for _, time := range times[at] {
			shown = append(shown, duration(time))
		}
		last := len(shown) - 1
		growth := times[at][last] / times[at][max(0, last-1)]
		row := []string{"", "", strings.ReplaceAll(at.name, "_", " "), strings.Join(shown, " / "), ratio(growth) + "×", verdict(growth <= maxGrowth)}
		if index == 0 || jobs[index-1].input != at.input || !slices.Equal(sizes[jobs[index-1]], sizes[at]) {
			row[0], row[1] = strings.ToLower(strings.Join(word.FindAllString(at.input, -1), " ")), strings.Join(sizes[at], " / ")
		}
		rows.add(row...)
	}
	return rows
}
