package mysqlcdc

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode/utf32"
)

// charsetDecoder returns a function from one of MySQL's character sets to UTF-8, or nil if none is needed.
func charsetDecoder(charset string) (func(string) string, error) {
	switch charset {
	case "", "utf8mb4", "utf8mb3", "utf8", "ascii", "binary":
		return nil, nil
	case "latin1":
		return decodeLatin1, nil
	}
	known := findEncoding(charset)
	if known == nil {
		return nil, fmt.Errorf("its character set %s cannot be read: convert it to utf8mb4", charset)
	}
	decoder := known.NewDecoder()
	return func(text string) string {
		decoded, _ := decoder.String(text) // these decoders replace what they do not know
		return decoded
	}, nil
}

func findEncoding(charset string) encoding.Encoding {
	if charset == "utf32" {
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	}
	name, ok := map[string]string{
		"ucs2": "UTF-16BE", "utf16": "UTF-16BE", "utf16le": "UTF-16LE",
		"latin2": "ISO-8859-2", "latin5": "ISO-8859-9", "latin7": "ISO-8859-13", "greek": "ISO-8859-7", "hebrew": "ISO-8859-8",
		"cp1250": "windows-1250", "cp1251": "windows-1251", "cp1256": "windows-1256", "cp1257": "windows-1257",
		"cp850": "IBM850", "cp852": "IBM852", "cp866": "IBM866", "koi8r": "KOI8-R", "koi8u": "KOI8-U",
		"gb2312": "GBK", "gbk": "GBK", "gb18030": "GB18030", "big5": "Big5", "euckr": "EUC-KR",
		"sjis": "Shift_JIS", "cp932": "Shift_JIS", "ujis": "EUC-JP", "eucjpms": "EUC-JP",
	}[charset]
	if !ok {
		return nil
	}
	known, _ := ianaindex.IANA.Encoding(name)
	return known
}

// decodeLatin1 reads what MySQL calls latin1: Windows-1252, with its five gaps standing for themselves.
func decodeLatin1(text string) string {
	var decoded strings.Builder
	decoded.Grow(len(text))
	for i := range len(text) {
		r := charmap.Windows1252.DecodeByte(text[i])
		if r == utf8.RuneError {
			r = rune(text[i])
		}
		decoded.WriteRune(r)
	}
	return decoded.String()
}

// comma is what separates the members of a SET in a character set.
func comma(charset string) string {
	switch charset {
	case "ucs2", "utf16":
		return "\x00,"
	case "utf16le":
		return ",\x00"
	case "utf32":
		return "\x00\x00\x00,"
	}
	return ","
}
