//go:build unix

#include "textflag.h"

// func inherited() *[32]uintptr
TEXT ·inherited(SB), NOSPLIT, $0-8
	MOVD $runtime·fwdSig(SB), R0
	MOVD R0, ret+0(FP)
	RET
