//go:build !purego

#include "textflag.h"

// STEP compares the four rows from CX on, and leaves the flags of comparing the next row with the end.
#define STEP(compare) \
	VMOVDQU (SI)(CX*8), Y0 \
	compare (BX)(CX*8), Y0, Y0 \
	VPSRLQ  $63, Y0, Y0 \
	VPXOR   Y1, Y0, Y0 \
	VMOVDQU Y0, (DI)(CX*8) \
	ADDQ    $4, CX \
	CMPQ    CX, DX

// func compareAVX2(results, a, b []int64, greater bool, flip int64)
TEXT ·compareAVX2(SB), NOSPLIT, $0-88
	MOVQ         results_base+0(FP), DI
	MOVQ         results_len+8(FP), DX
	MOVQ         a_base+24(FP), SI
	MOVQ         b_base+48(FP), BX
	MOVQ         flip+80(FP), AX
	VMOVQ        AX, X1
	VPBROADCASTQ X1, Y1
	XORQ         CX, CX
	CMPB         greater+72(FP), $0
	JEQ          equal

above:
	STEP(VPCMPGTQ)
	JLT above
	VZEROUPPER
	RET

equal:
	STEP(VPCMPEQQ)
	JLT equal
	VZEROUPPER
	RET
