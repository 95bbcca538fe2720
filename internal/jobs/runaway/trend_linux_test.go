package runaway

import "testing"

func TestTrendBlamesOnlyTheOneThatGrows(t *testing.T) {
	// The reserve is 100. ends is the reading at which the command is ended, or 0.
	for name, c := range map[string]struct {
		readings []reading
		ends     int
	}{
		"steady growth":              {[]reading{{1600, 0, 0}, {250, 1350, 0}, {150, 1450, 0}, {90, 1510, 0}}, 3},
		"a leap":                     {[]reading{{1600, 0, 0}, {0, 1600, 0}}, 1},
		"large, with room":           {[]reading{{1600, 0, 0}, {110, 1490, 0}, {110, 1490, 0}}, 0},
		"large, and another grows":   {[]reading{{1600, 0, 0}, {300, 1300, 0}, {150, 1301, 0}, {20, 1302, 0}, {5, 1303, 0}}, 0},
		"another takes the last":     {[]reading{{1600, 0, 0}, {110, 1490, 0}, {90, 1491, 0}, {89, 1492, 0}}, 0},
		"it grows after the other":   {[]reading{{1600, 0, 0}, {90, 0, 0}, {30, 60, 0}}, 2},
		"two grow":                   {[]reading{{1600, 0, 0}, {200, 700, 0}, {80, 760, 0}}, 2},
		"little was free":            {[]reading{{80, 0, 0}, {50, 30, 0}, {25, 55, 0}, {10, 70, 0}}, 3},
		"an estimate that fits":      {[]reading{{1600, 0, 0}, {200, 0, 1400}, {90, 0, 1505}}, 2},
		"an estimate that is beyond": {[]reading{{1600, 0, 0}, {200, 0, 9000}, {90, 0, 9900}}, 0},
	} {
		trend, ends := newTrend(1600, 1000, 1), 0
		for i, r := range c.readings {
			if _, _, exhausts := trend.add(r); exhausts && ends == 0 {
				ends = i
			}
		}
		if ends != c.ends {
			t.Errorf("%s: ended at reading %d, want %d", name, ends, c.ends)
		}
	}
}
