package vocab

import "time"

// Limits bound one command with all that it starts. Zero means no limit.
type Limits struct {
	Memory    int64 // in bytes
	Processes int
	Timeout   time.Duration
}
