//go:build unix

#include "textflag.h"

// func inherited() *[32]uintptr
TEXT ·inherited(SB), NOSPLIT, $0-8
	LEAQ runtime·fwdSig(SB), AX
	MOVQ AX, ret+0(FP)
	RET
