package filetable

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
)

// deepest is the level of nesting from which a value stays JSON text.
const deepest = 32

// readJSON reads objects, alone or in arrays. After the first, a fault is left for the reader to report with its line.
func (in *inference) readJSON(text string, final bool) error {
	text = withFiniteNumbers(text)
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case token == json.Delim('[') || token == json.Delim(']'):
		case token == json.Delim('{'):
			err = in.addMembers(decoder, &in.root, 0)
		case err == nil:
			err = errors.New("want an object")
		}
		if err == nil {
			continue
		}
		if errors.Is(err, errTooWide) {
			return err
		}
		line := strings.Count(text[:decoder.InputOffset()], "\n") + 1
		switch cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
		case len(in.root.parts) == 0:
			return diag.Errorf(diag.ErrBadValue, "line %d: %w", line, err)
		case final || !cutShort:
			in.note("the columns are inferred only as far as line %d, where the JSON is broken", line)
		}
		return nil
	}
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|Infinity`)

// withFiniteNumbers respells the bare NaN and Infinity that Python writes. The format reads them, but encoding/json does not.
func withFiniteNumbers(text string) string {
	if !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity") {
		return text
	}
	return stringOrNonFinite.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return "0e0"
	})
}

// addMembers reads the rest of an object.
func (in *inference) addMembers(decoder *json.Decoder, c *column, depth int) error {
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string) // the decoder allows nothing else here
		if err := in.addValue(decoder, c.part(name), depth+1); err != nil {
			return err
		}
		if len(in.root.parts) > mostColumns {
			return errTooWide
		}
	}
	_, err := decoder.Token()
	return err
}

func (in *inference) addValue(decoder *json.Decoder, c *column, depth int) error {
	if depth == deepest {
		c.add(plain, "")
		return decoder.Decode(new(json.RawMessage))
	}
	token, err := decoder.Token()
	switch token := token.(type) {
	case bool:
		c.add(boolean, "")
	case json.Number:
		c.addNumber(string(token))
	case string:
		c.addQuoted(token, in.locale)
	case json.Delim:
		if token == '{' {
			c.add(object, "")
			return in.addMembers(decoder, c, depth)
		}
		c.add(array, "")
		for err == nil && decoder.More() {
			err = in.addValue(decoder, c.part(""), depth+1)
		}
		if err == nil {
			_, err = decoder.Token()
		}
	}
	return err
}
