package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

func encodings() section {
	return section{title: "Encodings, hashes and URLs", signatures: []signature{
		{"BIN", "@(integer)", "STRING", rowwise(pure, inBase(2)), "The number in base 2, as 64 bits if it is negative."},
		{"HEX", "@(integer)", "STRING", rowwise(pure, inBase(16)), "The number in base 16, as 64 bits if it is negative."},
		{"HEX", "@(string)", "STRING", rowwise(strict, toHex), "Two upper-case digits for each byte."},
		{"UNHEX", "@(string)", "BYTES", rowwise(pure, fromHex), "The inverse, or NULL. Of an odd number of digits, the first becomes a zero byte."},
		{"TO_BASE64", "@({string|bytes})", "STRING", rowwise(strict, toBase64), "With padding."},
		{"FROM_BASE64", "@({string|bytes})", "STRING", rowwise(strict, fromBase64), "Padding is optional. Anything else that is not Base64 is an error."},
		{"ENCODE", "@(s:string, charset:string)", "BYTES", rowwise(strict, encode), "In " + charsetNames + ". A character that the set lacks becomes `?`."},
		{"DECODE", "@(bytes, charset:string)", "STRING", rowwise(strict, decode), "The inverse. Malformed input becomes U+FFFD."},
		{"MD5", "@({string|bytes})", "STRING", hashed(md5.New), "The digest in lower-case hexadecimal."},
		{"SHA1", "@({string|bytes})", "STRING", hashed(sha1.New), "Likewise."},
		{"SHA224", "@({string|bytes})", "STRING", hashed(sha256.New224), "Likewise."},
		{"SHA256", "@({string|bytes})", "STRING", hashed(sha256.New), "Likewise."},
		{"SHA384", "@({string|bytes})", "STRING", hashed(sha512.New384), "Likewise."},
		{"SHA512", "@({string|bytes})", "STRING", hashed(sha512.New), "Likewise."},
		{"SHA2", "@({string|bytes}, bits:integer)", "STRING", direct(strict, perRowWith(newSHA2)), "Likewise, with 224, 256, 384 or 512 bits."},
		{"URL_ENCODE", "@(string)", "STRING", rowwise(strict, urlEncode), "As for an HTML form: a space becomes `+`."},
		{"URL_DECODE", "@(string)", "STRING", rowwise(pure, urlDecode), "The inverse, or NULL for a malformed escape."},
		{"PARSE_URL", "@(url:string, part:string[, key:string])", "STRING", rowwise(pure, parseURL),
			"The 'PROTOCOL', 'AUTHORITY', 'USERINFO', 'HOST', 'FILE', 'PATH', 'QUERY' or 'REF' of an http, https, ftp, file, jar or mailto URL, " +
				"not decoded. With 'QUERY', a key picks one parameter."},
	}}
}

func upperHexDigits(digits []byte) []byte {
	for i, c := range digits {
		if c >= 'a' {
			digits[i] -= 'a' - 'A'
		}
	}
	return digits
}

func inBase(base int) rowFunc {
	return func(r *row) (vec.Value, error) {
		return r.finish(upperHexDigits(strconv.AppendUint(r.arena.Begin(), uint64(r.int(0)), base)))
	}
}

// bytes returns the first argument without copying it. It must not be written.
func (r *row) bytes() []byte { return vec.ReadOnlyBytes(r.text(0)) }

func toHex(r *row) (vec.Value, error) {
	return r.finish(upperHexDigits(hex.AppendEncode(r.arena.Begin(), r.bytes())))
}

func fromHex(r *row) (vec.Value, error) {
	digits, built := r.bytes(), r.arena.Begin()
	if len(digits)%2 == 1 {
		if strings.IndexByte("0123456789abcdefABCDEF", digits[0]) < 0 {
			return vec.Null, nil
		}
		digits, built = digits[1:], append(built, 0)
	}
	if built, err := hex.AppendDecode(built, digits); err == nil {
		return r.finish(built)
	}
	return vec.Null, nil
}

func toBase64(r *row) (vec.Value, error) {
	return r.finish(base64.StdEncoding.AppendEncode(r.arena.Begin(), r.bytes()))
}

func fromBase64(r *row) (vec.Value, error) {
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(r.text(0), "=") {
		encoding = base64.StdEncoding
	}
	built, err := encoding.AppendDecode(r.arena.Begin(), r.bytes())
	if err != nil {
		return vec.Null, fmt.Errorf("%s is not Base64", diag.Quote(r.text(0)))
	}
	return r.finishText(built)
}

// finishText is [row.finish] for bytes that may not be UTF-8.
func (r *row) finishText(built []byte) (vec.Value, error) {
	if utf8.Valid(built) {
		return r.finish(built)
	}
	return vec.StringValue(vec.View(appendValidUTF8(nil, vec.View(built)))), nil
}

// charset is one of the encodings that every Java has.
type charset struct {
	highest      rune // of an encoding with a byte for each character
	utf16        bool
	littleEndian bool
	marked       bool // the text starts with a byte-order mark
}

const (
	charsetNames  = "UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE or UTF-16LE"
	byteOrderMark = 0xfeff
)

var charsets = map[string]charset{
	"UTF-8": {}, "UTF8": {}, "US-ASCII": {highest: unicode.MaxASCII}, "ASCII": {highest: unicode.MaxASCII},
	"ISO-8859-1": {highest: unicode.MaxLatin1}, "LATIN1": {highest: unicode.MaxLatin1},
	"UTF-16": {utf16: true, marked: true}, "UTF-16BE": {utf16: true}, "UTF-16LE": {utf16: true, littleEndian: true},
}

func findCharset(name string) (charset, error) {
	set, ok := charsets[strings.ToUpper(name)]
	if !ok {
		return set, fmt.Errorf("unknown character set %s; use %s", diag.Quote(name), charsetNames)
	}
	return set, nil
}

func (c charset) appendUnit(dst []byte, unit rune) []byte {
	if c.littleEndian {
		return append(dst, byte(unit), byte(unit>>8))
	}
	return append(dst, byte(unit>>8), byte(unit))
}

func (c charset) unit(raw string) rune {
	if c.littleEndian {
		return rune(raw[0]) | rune(raw[1])<<8
	}
	return rune(raw[0])<<8 | rune(raw[1])
}

func encode(r *row) (vec.Value, error) {
	set, err := findCharset(r.text(1))
	if err != nil || set == (charset{}) || r.text(0) == "" {
		return r.value(0), err
	}
	built := r.arena.Begin()
	if set.marked {
		built = set.appendUnit(built, byteOrderMark)
	}
	for _, c := range r.text(0) {
		switch {
		case set.utf16 && utf16.RuneLen(c) == 2:
			high, low := utf16.EncodeRune(c)
			built = set.appendUnit(set.appendUnit(built, high), low)
		case set.utf16:
			built = set.appendUnit(built, c)
		case c > set.highest:
			built = append(built, '?')
		default:
			built = append(built, byte(c))
		}
	}
	return r.finish(built)
}

func decode(r *row) (vec.Value, error) {
	set, err := findCharset(r.text(1))
	raw, built := r.text(0), r.arena.Begin()
	switch {
	case err != nil:
		return vec.Null, err
	case set.utf16:
		return r.finish(set.appendDecodedUTF16(built, raw))
	case set.highest == 0:
		return r.finish(appendValidUTF8(built, raw))
	}
	for i := range len(raw) {
		c := rune(raw[i])
		if c > set.highest {
			c = utf8.RuneError
		}
		built = utf8.AppendRune(built, c)
	}
	return r.finish(built)
}

func (c charset) appendDecodedUTF16(dst []byte, raw string) []byte {
	if c.marked && len(raw) >= 2 {
		if c.littleEndian = raw[:2] == "\xff\xfe"; c.unit(raw) == byteOrderMark {
			raw = raw[2:]
		}
	}
	for ; len(raw) >= 2; raw = raw[2:] {
		decoded := c.unit(raw)
		if len(raw) >= 4 {
			if paired := utf16.DecodeRune(decoded, c.unit(raw[2:])); paired != utf8.RuneError {
				decoded, raw = paired, raw[2:]
			}
		}
		dst = utf8.AppendRune(dst, decoded)
	}
	if raw != "" {
		dst = utf8.AppendRune(dst, utf8.RuneError)
	}
	return dst
}

func hashed(newHash func() hash.Hash) binder {
	return direct(pure, perRowWith(func(*expr.Env) rowFunc { return digest(newHash()) }))
}

func digest(h hash.Hash) rowFunc {
	var sum []byte
	return func(r *row) (vec.Value, error) {
		h.Reset()
		h.Write(r.bytes())
		sum = h.Sum(sum[:0])
		return r.finish(hex.AppendEncode(r.arena.Begin(), sum))
	}
}

func newSHA2(*expr.Env) rowFunc {
	digests := map[int64]rowFunc{
		224: digest(sha256.New224()), 256: digest(sha256.New()), 384: digest(sha512.New384()), 512: digest(sha512.New()),
	}
	return func(r *row) (vec.Value, error) {
		if f := digests[r.int(1)]; f != nil {
			return f(r)
		}
		return vec.Null, fmt.Errorf("there is no digest of %d bits; use 224, 256, 384 or 512", r.int(1))
	}
}
