package join

import (
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
)

// rowSections holds the rows of each input.
var rowSections = [2]saved.Section{saved.Rows, saved.RightRows}

func (j *Regular) track() {
	j.Keeper = j.host.Journal
	j.keepsMatchless = j.host.Journal != nil && (j.kind.KeepsUnmatched(0) || j.kind.KeepsUnmatched(1))
	j.host.Journal.TrackMark(saved.Progress, &j.forgotten)
	for input := range j.sides {
		s := &j.sides[input]
		s.rows.TrackIn(j.host.Journal, rowSections[input], state.RowForm{
			Keys: j.keys, Coding: s.codec, More: state.Contents{Append: s.appendMore, Read: s.readMore},
		})
		j.host.TrackExpiry(s.expiry)
	}
}

func (s *side) appendMore(b []byte, id int32) []byte {
	if s.counted {
		b = saved.AppendInt(b, int64(*s.partners.At(id)))
	}
	return s.expiry.AppendTouched(b, id)
}

func (s *side) readMore(r *saved.Reader, id int32) {
	if s.counted {
		s.partners.Grow(int(id) + 1)
		*s.partners.At(id) = int32(r.Int64())
	}
	if s.expiry.ReadTouched(r, id); s.expiry != nil {
		s.keyOf.Grow(int(id) + 1)
		*s.keyOf.At(id) = s.rows.KeyOf(id)
	}
}
