//go:build linux

package main

import (
	"fmt"
	"time"
)

// A figure is one line of the report.
type figure struct {
	name   string
	value  float64
	unit   string
	target float64 // the most that is acceptable; 0 if there is no target
	detail string
}

const layout = "%-44s %7s %-14s %7s  %-7s %s"

func heading() string {
	return fmt.Sprintf(layout, "work", "figure", "", "at most", "verdict", "medians")
}

func (f figure) String() string {
	target, verdict := "", ""
	if f.target > 0 {
		target, verdict = fmt.Sprint(f.target), "met"
		if !(f.value <= f.target) {
			verdict = "MISSED"
		}
	}
	return fmt.Sprintf(layout, f.name, fmt.Sprintf("%.3f", f.value), f.unit, target, verdict, f.detail)
}

// ratio is the figure of a time against that of the yardstick called against.
func ratio(name string, took, yardstick time.Duration, against string, target float64) figure {
	return figure{
		name:   name,
		value:  float64(took) / float64(yardstick),
		unit:   "x " + against,
		target: target,
		detail: fmt.Sprintf("%.3f ms / %.3f ms", took.Seconds()*1e3, yardstick.Seconds()*1e3),
	}
}

// againstBaseline compares the named times with those of the baseline, if there are any.
func againstBaseline(took, baseline []time.Duration, names ...string) (figures []figure) {
	for i, yardstick := range baseline {
		figures = append(figures, ratio(names[i], took[i], yardstick, "baseline", 1.05))
	}
	return figures
}
