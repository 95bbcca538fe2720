package fuzztest

import "syscall"

const largestCap = 4 << 30

func memoryIsCapped() bool {
	var limit syscall.Rlimit
	return syscall.Getrlimit(syscall.RLIMIT_AS, &limit) == nil && limit.Cur <= largestCap
}
