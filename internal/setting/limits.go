package setting

import (
	"fmt"
	"strconv"
	"time"
)

// Each limit takes 0 for none, which lifts that of a lower scope.

func checkMemory(value string) error {
	if value == "0" {
		return nil
	}
	return checkSize(value)
}

func checkCount(value string) error {
	if count, err := strconv.Atoi(value); err != nil || count < 0 {
		return fmt.Errorf("%.80s is not a number of processes, or 0 for no limit", value)
	}
	return nil
}

func checkTimeout(value string) error {
	if timeout, err := time.ParseDuration(value); err != nil || timeout < 0 {
		return fmt.Errorf(`%.80q is not a time with a unit, such as "90s", "10m" or "1h30m"`, value)
	}
	return nil
}
