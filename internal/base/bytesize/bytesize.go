// Package bytesize reads and writes sizes as people do.
package bytesize

import (
	"fmt"
	"strings"

	"github.com/docker/go-units"
)

// Parse reads a size such as "500MB" or "5 GiB". It must have a unit: "5" is more
// likely meant as gigabytes than as bytes.
func Parse(text string) (int64, error) {
	parse := units.FromHumanSize
	if strings.ContainsAny(text, "iI") {
		parse = units.RAMInBytes
	}
	joined := strings.Join(strings.Fields(text), " ")
	size, err := parse(joined)
	if err != nil || size <= 0 || size > 1<<60 || strings.TrimRight(joined, "0123456789.") != joined {
		return 0, fmt.Errorf(`%.80q is not a size with a unit, such as "500MiB" or "5GiB"`, text)
	}
	return size, nil
}

// Format returns a size such as "1.5MiB".
func Format(size int64) string {
	return units.BytesSize(float64(size))
}
