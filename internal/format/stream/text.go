package stream

import "io"

// Text returns a whole file as UTF-8, as its parser would see it.
func (s *Settings) Text(in io.Reader) io.Reader {
	return &textReader{in: in, final: true, declared: s.charset}
}
