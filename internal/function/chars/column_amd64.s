//go:build !purego

#include "textflag.h"

// FETCH starts loading the first and last bytes of the string whose header is at an offset from SI.
// A prefetch never faults, whatever its address.
#define FETCH(offset) \
	MOVQ       offset(SI), AX \
	MOVQ       offset+8(SI), BX \
	PREFETCHT0 (AX) \
	PREFETCHT0 -1(AX)(BX*1)

// MARK adds to R10 the marks of the 16 bytes from an offset in R8, or from R9 if they would pass the end.
#define MARK(offset) \
	MOVQ     $offset, CX \
	CMPQ     R9, CX \
	CMOVQLT  R9, CX \
	MOVOU    (R8)(CX*1), X1 \
	PCMPEQB  X0, X1 \
	PMOVMSKB X1, AX \
	SHLQ     CX, AX \
	ORQ      AX, R10

// func markSSE2(marks []int64, texts []string, c byte)
TEXT ·markSSE2(SB), NOSPLIT, $0-49
	MOVQ    marks_base+0(FP), DI
	MOVQ    texts_base+24(FP), SI
	MOVQ    texts_len+32(FP), DX
	MOVBLZX c+48(FP), R11
	IMUL3L  $0x01010101, R11, AX
	MOVQ    AX, X0
	PSHUFL  $0, X0, X0
	JMP     more

text:
	CMPQ DX, $32
	JLE  fetched
	FETCH(512) // 32 texts ahead

fetched:
	MOVQ (SI), R8
	MOVQ 8(SI), R9
	XORQ R10, R10
	CMPQ R9, $16
	JLT  short
	SUBQ $16, R9
	MARK(0)
	MARK(16)
	MARK(32)
	MARK(48)
	JMP  store

previous:
	XORL  AX, AX
	CMPB  (R8)(R9*1), R11
	SETEQ AX
	LEAQ  (AX)(R10*2), R10

short:
	DECQ R9
	JGE  previous

store:
	MOVQ R10, (DI)
	ADDQ $8, DI
	ADDQ $16, SI
	DECQ DX

more:
	TESTQ DX, DX
	JNZ   text
	RET

// func prefetch(texts []string)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ texts_base+0(FP), SI
	MOVQ texts_len+8(FP), DX
	JMP  more

text:
	FETCH(0)
	ADDQ $16, SI

more:
	DECQ DX
	JGE  text
	RET
